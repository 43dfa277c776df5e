const CYCLE_MS = 100, ENDING_MS = 1500, PASS_CYCLES = 15;

const index = dataOf($("#index")), plays = $$("script.episode"), pitch = new Pitch($("#pitch"), index.field);
// The position after an episode's last frame shows how it ended.
let episode, position = 0, timer = null;

function show(picked) {
  const isOver = position === episode.length, frame = Math.min(position, episode.length - 1);
  const made = episode.decisionAt(frame), instance = picked ?? (made && leadingInstance(made));
  const age = isOver ? episode.shown : episode.ages[frame];
  pitch.draw(episode, frame, isOver && episode.exit);
  if (made && !isOver && (picked || frame - made.frame <= PASS_CYCLES)) {
    if (receiverOf(made)) pitch.showPass(made.keeper, receiverOf(made));
    if (instance) pitch.showInstance(made.keeper, instance);
  }
  $("#scrub").value = position;
  $("#clock").textContent = `${seconds(age)}, cycle ${episode.start + age}`;
  $("#ending").hidden = !isOver;
  $("#ending").textContent = isOver ? describeEnding(episode) : "";
  $("#decision").textContent = made
    ? `At ${seconds(episode.ages[made.frame])}, keeper ${made.keeper}: ${nameAction(made, made.action)}`
    : episode.decisions.length ? "No decision yet. Play on, or go to the next pass." : "";
  $("#reason").textContent = made ? explainChoice(made) : "";
  $("#legend").textContent = describeMarks(made, episode);
  tabulate($("#values"), made, instance, chosen => {
    setPlaying(false);
    show(chosen);
  });
}

function seek(wanted) {
  position = clamp(wanted, 0, episode.length);
  show();
}

function chooseEpisode() {
  const place = $("#episode").selectedIndex;
  episode = new Episode(index.episodes[place], dataOf(plays[place]));
  pitch.lineUp(episode.shirts);
  $("#scrub").max = episode.length;
  $("#next").hidden = !episode.decisions.length;
  seek(0);
}

function shift(menu, by) {
  const wanted = menu.selectedIndex + by, exists = wanted >= 0 && wanted < menu.length;
  if (exists) {
    menu.selectedIndex = wanted;
    menu.dispatchEvent(new Event("change"));
  }
  return exists;
}

function setPlaying(isPlaying) {
  clearInterval(timer);
  timer = isPlaying ? setInterval(tick, position === episode.length ? ENDING_MS : CYCLE_MS / $("#speed").value) : null;
  $("#play").textContent = isPlaying ? "Pause" : "Play";
}

function tick() {
  if (position === episode.length) return setPlaying(shift($("#episode"), 1));
  seek(position + 1);
  if (position === episode.length) setPlaying(true);
}

function toggle() {
  if (!timer && position === episode.length) seek(0);
  setPlaying(!timer);
}

function stepTo(wanted) {
  setPlaying(false);
  seek(wanted);
}

const toNextPass = () => stepTo(episode.decisions.find(made => made.frame > position && made.action)?.frame ?? Infinity);

const KEYS = {
  " ": toggle,
  ArrowLeft: () => stepTo(position - 1),
  ArrowRight: () => stepTo(position + 1),
  Home: () => stepTo(0),
  End: () => stepTo(Infinity),
  ArrowUp: () => shift($("#episode"), -1),
  ArrowDown: () => shift($("#episode"), 1),
  "+": () => shift($("#speed"), 1),
  "=": () => shift($("#speed"), 1),
  "-": () => shift($("#speed"), -1),
  n: toNextPass,
};

document.onkeydown = event => {
  const isForAControl = event.target.matches(event.key === " " ? "select, button" : "select");
  if (!KEYS[event.key] || isForAControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
};
$("#play").onclick = toggle;
$("#back").onclick = KEYS.ArrowLeft;
$("#forward").onclick = KEYS.ArrowRight;
$("#next").onclick = toNextPass;
$("#scrub").oninput = () => stepTo(Number($("#scrub").value));
$("#speed").onchange = () => setPlaying(Boolean(timer));
$("#episode").onchange = () => {
  chooseEpisode();
  setPlaying(Boolean(timer));
};

for (const summary of index.episodes) add($("#episode"), "option", {}, describeEpisode(summary));
pitch.fit();
chooseEpisode();
new ResizeObserver(() => {
  pitch.fit();
  show();
}).observe($("main"));
