// The picture of one buffer: offset downwards, time to the right. A column is one step of the context, that
// is, the commands between two fences, queries or swaps; steps in which nothing happened are left out. In a
// finding about barriers, a column is one command.

const PLOT = {lane: 56, top: 84, bottom: 290, height: 318};

// By bit number, without GL_ and _BARRIER_BIT.
const BARRIER_BITS = ["VERTEX_ATTRIB_ARRAY", "ELEMENT_ARRAY", "UNIFORM", "TEXTURE_FETCH", "SHADER_GLOBAL_ACCESS",
                      "SHADER_IMAGE_ACCESS", "COMMAND", "PIXEL_BUFFER", "TEXTURE_UPDATE", "BUFFER_UPDATE", "FRAMEBUFFER",
                      "TRANSFORM_FEEDBACK", "ATOMIC_COUNTER", "SHADER_STORAGE", "CLIENT_MAPPED_BUFFER", "QUERY_BUFFER"];

function barrierNames(bits) {
  if ((bits | 0) === -1) return "ALL";
  return BARRIER_BITS.filter((_, bit) => bits >> bit & 1).join(" | ") || "no bits";
}

const isAboutBarriers = finding => finding.rule.endsWith("shader-barrier");

// Where things stand inside a column, in the order in which a frame usually does them.
const PHASE = {early: .06, wait: .2, write: .42, use: .62, late: .82, barrier: .9, fence: .97};

class Timeline {
  constructor(finding) {
    this.finding = finding;
    this.events = finding.events.map(([kind, frame, step, other, offset, length]) =>
      ({kind, frame, step, other, offset, length})).sort((a, b) => a.step - b.step);
    this.guilty = this.of("guilty")[0];
    this.barriers = isAboutBarriers(finding);
    this.needed = !this.barriers && this.guilty && this.of("fence").find(fence => fence.step >= this.guilty.step);
    this.uses = this.of("retired", "use", "guilty");
    this.steps = [...new Set(this.events.map(event => event.step))];
  }

  of(...kinds) {
    return kinds.flatMap(kind => this.events.filter(event => event.kind === kind));
  }

  // A step without a column stands at the edge of the next one.
  x(step, phase) {
    const index = this.steps.findIndex(known => known >= step);
    if (index < 0) return this.right;
    return this.left + (index + (this.steps[index] === step ? phase : 0)) * this.column;
  }

  y(offset) {
    const share = (offset - this.low) / (this.high - this.low);
    return PLOT.top + Math.min(1, Math.max(0, share)) * (PLOT.bottom - PLOT.top);
  }

  // The stretches of the buffer worth showing, the default first.
  views() {
    const span = events => [Math.min(...events.map(event => event.offset)),
                            Math.max(...events.map(event => event.offset + event.length))];
    const ranged = [...this.uses, ...this.of("collision")].filter(event => event.length > 0);
    const [low, high] = ranged.length ? span(ranged) : [0, 1];
    const size = Math.max(this.finding.buffer.size, high);
    const views = [{name: "the whole buffer", low: 0, high: size}];
    if (ranged.length && high - low < size / 4) views.unshift({name: "the bytes in use", low, high});
    const culprits = this.of("guilty", "collision").filter(event => event.length > 0);
    const [from, to] = culprits.length ? span(culprits) : [low, high];
    if (to - from < (high - low) / 16)
      views.push({name: "the collision", low: Math.max(0, 3 * from - 2 * to), high: Math.min(size, 3 * to - 2 * from)});
    return views;
  }

  box(event, from, to, look, least = 3) {
    const top = this.y(event.offset), height = this.y(event.offset + event.length) - top;
    const shown = Math.max(least, height - 2);
    return svg("rect", {class: look, x: from, width: Math.max(2, to - from), y: top + (height - shown) / 2,
                        height: shown, rx: 2});
  }

  // Programs that never swap have one frame, so their steps are named instead.
  frames() {
    const swaps = !this.barriers && new Set(this.events.map(event => event.frame)).size > 1, bands = [];
    for (const step of this.steps) {
      const name = swaps ? this.events.find(event => event.step === step).frame : step;
      if (bands.at(-1)?.name !== name) bands.push({name, from: this.x(step, 0)});
      bands.at(-1).to = this.x(step, 1);
    }
    let taken = 0;
    return [svg("text", {x: this.left - 10, y: PLOT.bottom + 19, "text-anchor": "end"}, swaps ? "frame" : this.barriers ? "command" : "step"),
            bands.map(({name, from, to}, index) => {
      const middle = (from + to) / 2, room = String(name).length * 4 + 5, fits = middle - room > taken;
      if (fits) taken = middle + room;
      return [index % 2 === 0 && svg("rect", {class: "band", x: from, width: to - from, y: PLOT.top,
                                              height: PLOT.bottom - PLOT.top}),
              fits && svg("text", {x: middle, y: PLOT.bottom + 19, "text-anchor": "middle"}, String(name))];
    })];
  }

  offsets() {
    const edges = [...this.of("guilty"), ...this.uses].flatMap(use => [use.offset, use.offset + use.length]);
    const ticks = [];
    for (const offset of [this.low, this.high, ...edges])
      if (ticks.every(tick => Math.abs(this.y(tick) - this.y(offset)) > 22)) ticks.push(offset);
    return ticks.map(offset => [
      svg("path", {class: "grid", d: `M${this.left - 4} ${this.y(offset)}H${this.right}`}),
      svg("text", {x: this.left - 10, y: this.y(offset) + 4, "text-anchor": "end"},
          offset ? String(offset) : "offset 0")]);
  }

  proofOfGuilty() {
    return this.guilty && this.of("wait").find(wait => wait.other >= this.guilty.step);
  }

  use(event) {
    if (event.offset >= this.high || event.offset + event.length <= this.low) return null;
    const proven = event.kind === "retired" ? event.other : event.kind === "guilty" ? this.proofOfGuilty()?.step : undefined;
    const from = this.x(event.step, PHASE.use);
    const to = proven === undefined ? this.right : this.x(proven, proven > event.step ? PHASE.wait : 1);
    return svg("g", {class: event.kind === "guilty" ? "guilty" : "use"},
      svg("title", {}, `Command of frame ${event.frame} uses ${byteRange(event.offset, event.length)}` +
                       (this.barriers ? "" : proven === undefined ? "; not proven complete" : "; proven complete where the bar ends")),
      this.box(event, from, to, "flight"), this.box(event, from, from + Math.min(7, this.column / 6), "solid"));
  }

  fence(event) {
    const x = this.x(event.step, PHASE.fence);
    return svg("g", {class: event === this.needed ? "needed" : "fence"},
      svg("title", {}, `Fence of frame ${event.frame}` + (event === this.needed ? ": the one to wait on" : "")),
      svg("path", {class: "drop", d: `M${x} ${PLOT.lane}V${PLOT.bottom}`}),
      svg("path", {class: "solid", d: `M${x} ${PLOT.lane - 6}l6 6l-6 6l-6 -6z`}));
  }

  // An arc leads from a wait back to the fence that it was on.
  wait(event) {
    const to = this.x(event.other, PHASE.fence);
    const from = event.other < event.step ? this.x(event.step, PHASE.wait) : to + 12;
    const rise = Math.min(54, 18 + (from - to) / 5), start = PLOT.lane - 5;
    return svg("g", {class: event.kind},
      svg("title", {}, `Wait in frame ${event.frame}` + (event.kind === "wait" ? " succeeded" : " proved nothing")),
      svg("path", {class: "stroke", d: `M${from} ${start}C${from} ${start - rise} ${to} ${start - rise} ${to} ${start - 2}`}),
      svg("circle", {class: "solid", cx: from, cy: PLOT.lane, r: 4.5}));
  }

  // Barriers that follow each other are numbered here and named under the picture, where there is room.
  barrier(event, index) {
    const x = this.x(event.step, PHASE.barrier) - 16 * this.of("barrier").slice(index + 1).filter(later => later.step === event.step).length;
    return svg("g", {class: "barrier"},
      svg("title", {}, `glMemoryBarrier(${barrierNames(event.offset)}) in frame ${event.frame}`),
      svg("path", {class: "stroke", d: `M${x} ${PLOT.lane + 6}V${PLOT.bottom}`}),
      svg("text", {class: "callout", x, y: PLOT.lane + 2, "text-anchor": "middle"}, `B${index + 1}`));
  }

  missingBit() {
    return `${this.finding.fix} ${this.finding.why}`.match(/GL_(\w+?)_BARRIER_BIT/)?.[1];
  }

  // The last place where it would be in time: just before the later use.
  missingBarrier() {
    const hit = this.of("collision")[0];
    if (!this.barriers || !hit) return null;
    const x = this.x(hit.step, PHASE.wait);
    return svg("g", {class: "missing"},
      svg("title", {}, `glMemoryBarrier(${this.missingBit() ?? ""}) is missing here`),
      svg("path", {class: "stroke", d: `M${x} ${PLOT.lane - 26}V${PLOT.bottom}`}),
      this.callout("missing", `missing: ${this.missingBit() ?? "barrier"}`, x, PLOT.lane - 32));
  }

  collisionX(event) {
    if (event.step === this.guilty?.step) return this.x(event.step, PHASE.late);
    return this.x(event.step, event.step === this.proofOfGuilty()?.step ? PHASE.early : PHASE.write);
  }

  collision(event) {
    const x = this.collisionX(event), half = Math.max(3, Math.min(7, this.column / 10));
    return svg("g", {class: "collision"},
      svg("title", {}, `${this.barriers ? "A later command uses" : "The CPU touched"} ${byteRange(event.offset, event.length)}, seen in frame ${event.frame}`),
      this.box(event, x - half, x + half, "solid", 10));
  }

  callout(look, words, x, y) {
    const width = words.length * 8.5, flip = x + 12 + width > this.right;
    return svg("text", {class: `callout ${look}`, x: flip ? Math.max(width, x - 12) : x + 12, y,
                        "text-anchor": flip ? "end" : "start"}, words);
  }

  callouts() {
    const hit = this.of("collision")[0], labels = [];
    const middle = event => this.y(event.offset + event.length / 2) + 4;
    if (this.needed)
      labels.push(this.callout("needed", "needed fence", this.x(this.needed.step, PHASE.fence) - 6, PLOT.top - 4));
    let y = hit && middle(hit);
    if (this.guilty) {
      const x = this.x(this.guilty.step, PHASE.use), row = Math.max(PLOT.top + 12, middle(this.guilty));
      labels.push(this.callout("guilty", this.barriers ? "shader stores" : visible(this.finding.call) || "command", x, row));
      if (hit && Math.abs(y - row) < 16 && this.collisionX(hit) - x < 300) y = row + (row > PLOT.bottom - 24 ? -17 : 17);
    }
    if (hit)
      labels.push(this.callout("collision", this.barriers ? "used again" : this.finding.access === "load" ? "CPU reads" : "CPU writes",
                               this.collisionX(hit), y));
    return labels;
  }

  // One unit is one pixel, so that all of it is in view and its text is legible at any width.
  draw({low, high}, width) {
    const left = Math.max(68, 14 + 7.5 * String(high).length), right = width - 8;
    Object.assign(this, {low, high, left, right, column: (right - left) / (this.steps.length + .25)});
    return svg("svg", {viewBox: `0 0 ${width} ${PLOT.height}`, role: "img",
                       "aria-label": `Offset against time. ${this.finding.why}`},
      this.frames(), this.offsets(),
      svg("text", {x: this.left - 10, y: PLOT.lane + 2, "text-anchor": "end"}, "sync"),
      this.uses.map(use => this.use(use)), this.of("fence").map(fence => this.fence(fence)),
      this.of("wait", "failed").map(wait => this.wait(wait)),
      this.of("barrier").map((barrier, index) => this.barrier(barrier, index)), this.missingBarrier(),
      this.of("collision").map(hit => this.collision(hit)), this.callouts());
  }

  legend() {
    const block = look => svg("rect", {class: look, x: 1, y: 1, width: 18, height: 10, rx: 2});
    const arc = look => svg("path", {class: `${look} stroke`, d: "M1 11C1 -2 19 -2 19 11"});
    return [
      [["use", "retired"], block("use flight"), "in flight, from command to proof"],
      [["guilty"], block("guilty flight"), this.barriers ? "the shader's store" : "the command at risk"],
      [["collision"], block("collision solid"), "collision"],
      [["fence"], svg("path", {class: "fence solid", d: "M10 0l6 6l-6 6l-6 -6z"}), "fence"],
      [["wait"], arc("wait"), "wait, joined to its fence"],
      [["failed"], arc("failed"), "wait that proved nothing"],
    ].map(([kinds, shape, words]) =>
      this.of(...kinds).length > 0 && html("span", {}, svg("svg", {"aria-hidden": true}, shape), words))
      .concat(this.of("barrier").map((barrier, index) =>
        html("span", {class: "barrier"}, html("b", {}, `B${index + 1}`), ` barrier: ${barrierNames(barrier.offset)}`)));
  }
}

// For a finding that is no race: where its bytes lie in the buffer.
function rangeFigure({offset, length, buffer}) {
  if (length <= 0 || buffer.size <= 0) return null;
  const low = Math.min(0, offset), high = Math.max(buffer.size, offset + length);
  const x = at => 10 + 980 * (at - low) / (high - low);
  const bar = (look, from, size) =>
    svg("rect", {class: look, x: x(from), width: Math.max(4, x(from + size) - x(from)), y: 6, height: 22, rx: 2});
  const words = `${byteRange(offset, length)} of a buffer of ${buffer.size} bytes`;
  return html("figure", {class: "card"},
    html("div", {class: "plot"}, svg("svg", {viewBox: "0 0 1000 36", height: 36, preserveAspectRatio: "none", role: "img", "aria-label": words},
      bar("use flight", 0, buffer.size), bar("collision solid", offset, length))),
    html("figcaption", {}, words));
}

// Its `show` draws it anew, once it is in the page and whenever the width changes.
function timelineFigure(finding) {
  if (!finding.events.length || (finding.access === "call" && !isAboutBarriers(finding))) return rangeFigure(finding);
  const timeline = new Timeline(finding), views = timeline.views();
  const plot = html("div", {class: "plot"}), button = html("button", {type: "button"});
  const show = () => {
    plot.replaceChildren(timeline.draw(views[0], Math.max(240, plot.clientWidth)));
    button.textContent = `Show ${views[1 % views.length].name}`;
  };
  button.addEventListener("click", () => {
    views.push(views.shift());
    show();
  });
  return Object.assign(
    html("figure", {class: "card"}, plot, html("figcaption", {}, timeline.legend(), views.length > 1 && button)), {show});
}
