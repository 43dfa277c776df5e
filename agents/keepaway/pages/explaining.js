const highest = values => values.indexOf(Math.max(...values));
const tenths = value => value.toFixed(1).replace("-", "−");
const receiverOf = ({action, mates}) => mates[action - 1];

function nameAction({mates}, action) {
  if (!action) return "hold";
  if (!mates.length) return `pass to its ${["", "2nd ", "3rd "][action - 1] ?? `${action}th `}nearest team-mate`;
  return action > mates.length ? "ask for advice" : `pass to ${mates[action - 1]}`;
}

// `actions` are the task's, for each of the instance's own.
function instancesOf(made) {
  return made.instances.map(([number, mates, takers, values]) => {
    const actions = [0, ...mates.map(shirt => made.mates.indexOf(shirt) + 1)];
    return {number, mates, takers, values, actions, best: Math.max(...values)};
  });
}

// The one that advised, or else the one with the highest Q′.
function leadingInstance(made) {
  const instances = instancesOf(made);
  return instances.find(({number}) => number === made.instance) ?? instances[highest(instances.map(({best}) => best))];
}

// ε-Advice follows the highest Q′ if, less the keeper's own best Q, it is above Q of the advised action.
function weighAdvice(made, {values, actions, best}) {
  const action = actions[highest(values)], own = Math.max(...made.values), won = made.reason === "advice";
  if (best <= 0) return "Advice lost: no instance has a Q′ above 0.";
  const scaled = made.scale === 1 ? tenths(best) : `${made.scale} × ${tenths(best)}`;
  return `Advice to ${nameAction(made, action)} ${won ? "won" : "lost"}: its Q′ (${scaled}) less the keeper's best Q`
    + ` (${tenths(own)}) is ${tenths(made.scale * best - own)}, which is ${won ? "above" : "not above"} its Q`
    + ` (${tenths(made.values[action] ?? 0)}).`;
}

function explainChoice(made) {
  const leading = leadingInstance(made);
  if (made.reason === "explore") return "Chosen at random, to explore.";
  if (leading && made.scale) return weighAdvice(made, leading);
  if (made.reason === "advice") return "The rule followed advice.";
  if (leading) return "The rule did not follow advice.";
  return made.values[made.action] === Math.max(...made.values) ? "It has the highest Q." : "Chosen by its policy.";
}

// A column for each action; a row for the keeper's own Q, and one for each instance's Q′.
function tabulate(table, made, shown, onPick) {
  table.replaceChildren();
  if (!made || !(made.values.length || made.instances.length)) return;
  const actions = [...Array(Math.max(made.values.length, made.mates.length + 1)).keys()];
  const head = add(table, "tr");
  add(head, "th", {}, "In cycles");
  for (const action of actions) add(head, "th", {}, nameAction(made, action).replace(/pass |its |team-mate/g, ""));
  const addRow = (name, valueOf, marked, kind) => {
    const row = add(table, "tr");
    add(row, "th", {}, name);
    for (const action of actions) {
      add(row, "td", action === marked ? {class: kind} : {}, valueOf(action) === undefined ? "" : tenths(valueOf(action)));
    }
    return row;
  };
  if (made.values.length) addRow("Q", action => made.values[action], made.action, "chosen");
  for (const instance of instancesOf(made)) {
    const {mates, takers, values, actions: own} = instance;
    const name = `Q′ ${[made.keeper, ...mates].join(" ")} v ${takers.join(" ")}`;
    const row = addRow(name, action => values[own.indexOf(action)], own[highest(values)], "keenest");
    set(row, {tabindex: 0, class: instance.number === shown.number ? "shown" : ""});
    row.onclick = () => onPick(instance);
    row.onkeydown = event => event.key === "Enter" && onPick(instance);
  }
}

function describeMarks(made, episode) {
  const count = made?.instance_count, listed = made?.instances.length;
  return [
    count && "An instance is the source task among these keepers and takers. Pick a row to see it on the field.",
    count > listed && `These are the keenest ${listed} of ${count}.`,
    episode.spots.length && "× marks the spot that learned positioning chose.",
  ].filter(Boolean).join(" ");
}
