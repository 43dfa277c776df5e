const FEW_LINES = 12, LABEL_HEIGHT = 14, LETTER_WIDTH = 7;

function ticksOf(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.floor(low / step);
  return Array.from({length: Math.ceil(high / step) - first + 1}, (_, place) => +((first + place) * step).toPrecision(6));
}

// A curve for each row. Rows that are picked, or under the pointer, stand out.
class Chart {
  constructor(figure, rows, onPick) {
    Object.assign(this, {figure, rows, svg: $("svg", figure), tip: $("output", figure), picked: new Set()});
    this.svg.onpointermove = event => this.inspect(event);
    this.svg.onpointerleave = () => this.inspect(null);
    this.svg.onclick = event => onPick(this.nearest(event).line.row);
    new ResizeObserver(() => this.draw()).observe(this.svg);
  }

  show(data) {
    this.data = data;
    $("figcaption", this.figure).textContent = data.caption;
    this.draw();
  }

  format(value) {
    return this.data.is_share ? `${+(100 * value).toFixed(1)}%` : `${+value.toPrecision(3)}`;
  }

  draw() {
    const {svg, data} = this, {width, height} = svg.getBoundingClientRect();
    this.box = {left: 46, top: 26, right: width - (width < 600 ? 26 : 190), bottom: height - 40, width};
    svg.replaceChildren();
    svg.classList.toggle("crowded", data.lines.length > FEW_LINES);
    this.drawAxes();
    this.bands = add(svg, "g");
    this.curves = data.lines.map(line => add(svg, "path", {
      class: "curve",
      "data-row": line.row,
      d: `M${this.points(line.x, line.mean).join("L")}`,
      style: this.colourOf(line),
      "stroke-dasharray": this.rows[line.row].dashes.join(" "),
    }));
    this.marks = add(svg, "g");
    this.dot = add(svg, "circle", {class: "dot", r: 4, hidden: ""});
    this.emphasise();
  }

  drawAxes() {
    const {svg, data, box: {left, top, right, bottom}} = this, bend = data.is_by_root ? Math.sqrt : value => value;
    const extreme = (pick, side) => pick(...data.lines.map(line => pick(...(line[side] ?? line.mean))), ...[data.threshold ?? []].flat());
    const low = data.is_share ? 0 : extreme(Math.min, "low"), high = Math.max(extreme(Math.max, "high"), low + 0.01);
    const levels = ticksOf(low, high, 6), [floor, ceiling] = [levels[0], levels.at(-1)];
    this.x = value => left + (right - left) * bend(value) / bend(data.x_end);
    this.y = value => bottom - (bottom - top) * (value - floor) / (ceiling - floor);
    for (const level of levels) {
      add(svg, "path", {class: "grid", d: `M${left} ${this.y(level)}H${right}`});
      add(svg, "text", {x: left - 6, y: this.y(level), "text-anchor": "end"}, this.format(level));
    }
    for (const tick of data.x_ticks) add(svg, "text", {x: this.x(tick), y: bottom + 12, "text-anchor": "middle"}, tick);
    add(svg, "text", {x: 0, y: 8}, data.y_label);
    add(svg, "text", {x: (left + right) / 2, y: bottom + 30, "text-anchor": "middle"}, data.x_label);
    if (!data.threshold) return;
    add(svg, "path", {class: "threshold", d: `M${left} ${this.y(data.threshold)}H${right}`});
    add(svg, "text", {x: left + 4, y: this.y(data.threshold) - 8}, "threshold");
  }

  points(xs, ys) {
    return xs.map((x, place) => `${this.x(x).toFixed(1)} ${this.y(ys[place]).toFixed(1)}`);
  }

  colourOf(line) {
    return `--colour: ${this.rows[line.row].colour}`;
  }

  emphasise(hovered) {
    const {lines} = this.data, isRaised = line => this.picked.has(line.row) || line.row === hovered;
    const raised = lines.filter(isRaised), detailed = raised.length || lines.length > FEW_LINES ? raised : lines;
    lines.forEach((line, place) => {
      this.curves[place].classList.toggle("raised", isRaised(line));
      this.curves[place].classList.toggle("dimmed", raised.length > 0 && !isRaised(line));
    });
    this.bands.replaceChildren();
    for (const line of detailed.filter(({low}) => low)) {
      const outline = [...this.points(line.x, line.low), ...this.points(line.x, line.high).reverse()];
      add(this.bands, "path", {class: "band", d: `M${outline.join("L")}Z`, style: this.colourOf(line)});
    }
    this.label(detailed);
  }

  // At the curves' ends, moved apart.
  label(lines) {
    const {top, right, bottom, width} = this.box, letters = Math.floor((width - right) / LETTER_WIDTH) - 4;
    let above = top - LABEL_HEIGHT;
    this.marks.replaceChildren();
    lines.toSorted((one, other) => other.mean.at(-1) - one.mean.at(-1)).forEach((line, place) => {
      const lowest = bottom - (lines.length - 1 - place) * LABEL_HEIGHT, name = [...this.rows[line.row].name];
      above = Math.max(above + LABEL_HEIGHT, Math.min(this.y(line.mean.at(-1)), lowest));
      const shown = letters < 1 ? "" : name.length > letters ? `${name.slice(0, letters - 1).join("")}…` : name.join("");
      add(this.marks, "text", {class: "label", x: right + 5, y: above, style: this.colourOf(line)}, `${line.row + 1} ${shown}`);
    });
  }

  nearest(event) {
    const {left, top} = this.svg.getBoundingClientRect(), x = event.clientX - left, y = event.clientY - top;
    const closest = (items, distance) => items.reduce((best, item) => distance(item) < distance(best) ? item : best);
    const candidates = this.data.lines.map(line => {
      return {line, place: closest([...line.x.keys()], place => Math.abs(this.x(line.x[place]) - x))};
    });
    return closest(candidates, ({line, place}) => Math.abs(this.y(line.mean[place]) - y));
  }

  inspect(event) {
    this.tip.hidden = !event;
    this.dot.toggleAttribute("hidden", !event);
    if (!event) return this.emphasise();
    const {line, place} = this.nearest(event), x = this.x(line.x[place]), y = this.y(line.mean[place]);
    const interval = line.low ? ` [${this.format(line.low[place])}, ${this.format(line.high[place])}]` : "";
    const value = this.format(line.mean[place]) + (this.data.is_share ? "" : " s") + interval;
    this.tip.textContent = `${line.row + 1} ${this.rows[line.row].name}: ${value} at ${+line.x[place].toPrecision(3)} ${this.data.x_unit}`;
    this.tip.style.left = `${clamp(x - this.tip.offsetWidth / 2, 0, this.box.width - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${y - this.tip.offsetHeight - 12}px`;
    set(this.dot, {cx: x, cy: y, style: this.colourOf(line)});
    this.emphasise(line.row);
  }
}
