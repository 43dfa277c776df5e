const ABSENT = -32768;

const seconds = cycles => `${(cycles / 10).toFixed(1)} s`;

// The last item whose frame is at most `frame`, or its place before the first.
function placeAt(items, frame, frameOf) {
  let low = -1, high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (frameOf(items[middle]) <= frame) low = middle;
    else high = middle - 1;
  }
  return low;
}

class Episode {
  constructor(summary, play) {
    Object.assign(this, summary, play);
    const text = atob(play.frames), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    this.numbers = new Int16Array(bytes.buffer);
    this.stride = 3 * (1 + this.shirts.flat().length);
    this.length = this.numbers.length / this.stride;
    let age = 0;
    this.ages = Array.from({length: this.length}, (_, frame) => age += this.numbers[frame * this.stride + 2]);
    this.spotsByKeeper = this.shirts[0].map(shirt => this.spots.filter(([, keeper]) => keeper === shirt));
  }

  // The ball is body 0. The keepers follow, and then the takers.
  body(frame, place) {
    const [x, y, angle] = this.numbers.subarray(frame * this.stride + 3 * place);
    return x === ABSENT ? null : {x: x / 100, y: y / 100, angle};
  }

  decisionAt(frame) {
    return this.decisions[placeAt(this.decisions, frame, made => made.frame)];
  }

  // A keeper picks its spot anew at each sight, until it goes for the ball.
  spotsAt(frame) {
    return this.spotsByKeeper
      .map(spots => spots[placeAt(spots, frame, ([at]) => at)])
      .filter(spot => spot && frame - spot[0] <= 2)
      .map(([, keeper, x, y]) => ({keeper, x, y}));
  }
}

function describeEpisode({number, shown, cycles, ending, isWhole}) {
  if (cycles === null) return `Episode ${number}: ${seconds(shown)} recorded`;
  return `Episode ${number}: ${seconds(cycles)}, ${ending}${isWhole ? "" : ` (${seconds(shown)} recorded)`}`;
}

function describeEnding({shown, cycles, ending, isWhole}) {
  if (isWhole) return `${ending[0].toUpperCase()}${ending.slice(1)} after ${seconds(cycles)}`;
  const rest = cycles === null ? "" : ` The episode lasted ${seconds(cycles)}: ${ending}.`;
  return `The recording stops after ${seconds(shown)}.${rest}`;
}
