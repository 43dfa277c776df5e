const MARGIN_METRES = 2.5, SHIRT_METRES = 0.55, SHIRT_PIXELS = 10;

// Positions are in metres. Players and labels are drawn in pixels, so they stay legible on any field.
class Pitch {
  constructor(svg, [length, width]) {
    this.svg = svg;
    this.extent = [length + 2 * MARGIN_METRES, width + 2 * MARGIN_METRES];
    set(svg, {viewBox: [...this.extent.map(size => -size / 2), ...this.extent].join(" ")});
    add(svg, "rect", {class: "region", x: -length / 2, y: -width / 2, width: length, height: width});
    [this.under, this.team] = [add(svg, "g"), add(svg, "g")];
    this.ball = add(svg, "circle", {class: "ball", r: 5});
    this.over = add(svg, "g");
  }

  fit() {
    const {width, height} = this.svg.getBoundingClientRect();
    const pixelsPerMetre = Math.min(width / this.extent[0], height / this.extent[1]) || 1;
    this.scale = Math.max(1 / pixelsPerMetre, SHIRT_METRES / SHIRT_PIXELS);
  }

  lineUp(shirts) {
    this.team.replaceChildren();
    this.players = shirts.flatMap((numbers, side) => numbers.map(shirt => {
      const group = add(this.team, "g", {class: `player ${side ? "taker" : "keeper"}`, "data-shirt": shirt});
      const nose = add(group, "line", {x2: 1.5 * SHIRT_PIXELS});
      add(group, "circle", {r: SHIRT_PIXELS});
      add(group, "circle", {class: "ring", r: 1.5 * SHIRT_PIXELS});
      add(group, "text", {}, shirt);
      return {side, shirt, group, nose};
    }));
  }

  place(element, {x, y}) {
    return set(element, {transform: `translate(${x} ${y}) scale(${this.scale})`});
  }

  join(kind, from, to) {
    if (from && to) add(this.under, "line", {class: kind, x1: from.x, y1: from.y, x2: to.x, y2: to.y});
  }

  positionOf(side, shirt) {
    return this.players.find(player => player.side === side && player.shirt === shirt)?.at;
  }

  draw(episode, frame, exit) {
    this.under.replaceChildren();
    this.over.replaceChildren();
    this.players.forEach((player, place) => {
      player.at = episode.body(frame, 1 + place);
      player.group.classList.remove("receiver", "inside", "outside");
      player.group.toggleAttribute("hidden", !player.at);
      if (!player.at) return;
      this.place(player.group, player.at);
      set(player.nose, {transform: `rotate(${player.at.angle})`});
    });
    this.place(this.ball, exit ? {x: exit[0], y: exit[1]} : episode.body(frame, 0));
    this.ball.classList.toggle("out", Boolean(exit));
    for (const spot of episode.spotsAt(frame)) {
      this.join("spot", this.positionOf(0, spot.keeper), spot);
      this.place(add(this.under, "path", {class: "spot", d: "M-5-5 5 5M-5 5 5-5"}), spot);
    }
  }

  showPass(keeper, receiver) {
    this.join("pass", this.positionOf(0, keeper), this.positionOf(0, receiver));
    for (const {side, shirt, group} of this.players) group.classList.toggle("receiver", !side && shirt === receiver);
  }

  showInstance(keeper, {mates, takers, values}) {
    const keepers = [keeper, ...mates];
    for (const {side, shirt, group} of this.players) {
      group.classList.add((side ? takers : keepers).includes(shirt) ? "inside" : "outside");
    }
    const corners = keepers.map(shirt => this.positionOf(0, shirt));
    if (!corners.every(Boolean)) return;
    add(this.under, "polygon", {class: "instance", points: corners.map(({x, y}) => `${x},${y}`).join(" ")});
    values.slice(0, corners.length).forEach((value, action) => {
      this.place(add(this.over, "text", {class: "worth", y: -2.4 * SHIRT_PIXELS}, `Q′ ${value.toFixed(0)}`), corners[action]);
    });
  }
}
