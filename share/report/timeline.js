// The zoomable timeline. Its slices are those of writers/html/slices.c.
const ACTIVITIES = [["Idle", "idle"], ["Work", "work"], ["Runtime", "runtime"], ["Waiting", "wait"],
                    ["Waiting for a lock", "lock"], ["ompscope", "tool"]];
const DEVICE_ACTIVITIES = [["Idle", "idle"], ["Kernel", "work"], ["Data operation", "copy"]];
const IDLE = 0, WORK = 1, FROM_THE_BOTTOM = [1, 2, 3, 4, 5, 0];

// A subject is a name, or a name inside another subject: see writers/html/subjects.h.
const FIRST_NEST = 4096;
const nestOf = subject => subject < FIRST_NEST ? [subject, 0] : sketch.nests[subject - FIRST_NEST];
const nameOf = subject => sketch.subjects[nestOf(subject)[0]];

class Lane {
  static SLICE_BYTES = 16;
  static MIXED = 1 << 15;

  constructor({process, name}, slices) {
    this.name = process ? `${process}, ${name}` : name;
    this.activities = name.startsWith("device") ? DEVICE_ACTIVITIES : ACTIVITIES;
    this.data = new DataView(Uint8Array.from(atob(slices), letter => letter.charCodeAt(0)).buffer);
    this.length = this.data.byteLength / Lane.SLICE_BYTES;
  }

  begin(index) { return index ? this.end(index - 1) : 0; }
  end(index) { return this.data.getFloat64(index * Lane.SLICE_BYTES, true); }
  word(index) { return this.data.getUint16(index * Lane.SLICE_BYTES + 8, true); }
  subject(index) { return this.word(index) % Lane.MIXED; }
  isMixed(index) { return this.word(index) >= Lane.MIXED; }
  share(index, activity) { return this.data.getUint8(index * Lane.SLICE_BYTES + 10 + activity) / 255; }

  // The first slice that ends after `time`, or the length.
  find(time) {
    let low = 0, high = this.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end(middle) > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  // The time of each activity, and the subjects, from within the slice `first` on.
  between(first, from, to) {
    const spent = ACTIVITIES.map(() => 0), subjects = [];
    for (let index = first; index < this.length && this.begin(index) < to; index++) {
      const overlap = Math.min(to, this.end(index)) - Math.max(from, this.begin(index));
      spent.forEach((_, activity) => spent[activity] += overlap * this.share(index, activity));
      subjects.push(this.subject(index));
    }
    return {spent, subjects};
  }
}

class Timeline {
  static AXIS = 22;
  static NARROWEST_NS = 100;

  constructor() {
    const slices = document.getElementById("slices").textContent.split(",");
    this.lanes = sketch.lanes.map((lane, index) => new Lane(lane, slices[index]));
    Object.assign(this, {from: 0, width: sketch.span_ns, chosenLane: 0, highlighted: null});
    this.pitch = clamp(Math.floor(420 / this.lanes.length), 13, 34);
    this.axis = element("canvas", {"aria-hidden": true, style: `height: ${Timeline.AXIS}px`});
    this.canvas = element("canvas", {tabindex: 0, role: "application", "aria-label": "Timeline",
                                     "aria-describedby": "timeline-keys",
                                     style: `height: ${this.pitch * this.lanes.length}px`});
    this.readout = element("p", {class: "readout", "aria-live": "polite"},
      element("span", {class: "faint"}, "Point at a row to see what happened there."));
    this.range = element("span", {class: "faint", id: "timeline-range"});
    this.unmark = button("", () => this.highlight(null), {hidden: ""});
    this.listen();
  }

  // Those that are the construct, or inside it. A long place is shortened at its start.
  subjectsOf(row) {
    const places = row.name ? [row.name, `${row.name} ${placeOf(row)}`] : [placeOf(row)], prefix = `${row.kind} …`;
    const found = new Set();
    sketch.subjects.forEach((name, subject) => {
      if (places.some(place => name === `${row.kind} ${place}` ||
                      name.startsWith(prefix) && place.endsWith(name.slice(prefix.length)))) found.add(subject);
    });
    sketch.nests.forEach((nest, index) => nest.some(part => found.has(part)) && found.add(FIRST_NEST + index));
    return found;
  }

  has(row) { return this.subjectsOf(row).size > 0; }

  highlight(row) {
    this.highlighted = row && this.subjectsOf(row);
    this.unmark.hidden = !row;
    if (row) this.unmark.textContent = `${nameOf([...this.highlighted][0])} ✕`;
    this.canvas.focus();
    this.draw();
  }

  get plotWidth() { return Math.max(1, this.canvas.clientWidth - this.gutter); }
  xOf(time) { return this.gutter + (time - this.from) / this.width * this.plotWidth; }
  fractionAt(event) { return clamp((event.offsetX - this.gutter) / this.plotWidth, 0, 1); }

  setView(from, width) {
    this.width = width;
    this.from = clamp(from, 0, sketch.span_ns - width);
    this.draw();
  }

  // What is at `fraction` of the view stays there.
  zoom(factor, fraction = 0.5) {
    const width = clamp(this.width / factor, Timeline.NARROWEST_NS, sketch.span_ns);
    this.setView(this.from + (this.width - width) * fraction, width);
  }

  pan(fraction) { this.setView(this.from + fraction * this.width, this.width); }
  reset() { this.setView(0, sketch.span_ns); }

  chooseLane(step) {
    this.chosenLane = clamp(this.chosenLane + step, 0, this.lanes.length - 1);
    const box = this.canvas.parentNode;
    box.scrollTop = clamp(box.scrollTop, (this.chosenLane + 1) * this.pitch - box.clientHeight, this.chosenLane * this.pitch);
    this.draw();
  }

  onKey(event) {
    const action = {
      "+": () => this.zoom(2), "=": () => this.zoom(2), "-": () => this.zoom(0.5), "0": () => this.reset(),
      ArrowLeft: () => this.pan(-0.1), ArrowRight: () => this.pan(0.1),
      ArrowUp: () => this.chooseLane(-1), ArrowDown: () => this.chooseLane(1),
      Home: () => this.pan(-Infinity), End: () => this.pan(Infinity)}[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.describe(this.lanes[this.chosenLane], 0.5);
  }

  listen() {
    const canvas = this.canvas;
    canvas.onkeydown = event => this.onKey(event);
    canvas.onfocus = canvas.onblur = () => this.draw();
    canvas.ondblclick = event => this.zoom(4, this.fractionAt(event));
    canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = event => {
      if (event.buttons) this.pan(-event.movementX / this.plotWidth);
      else this.describe(this.lanes[Math.floor(event.offsetY / this.pitch)], this.fractionAt(event));
    };
    canvas.onwheel = event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), this.fractionAt(event));
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  describe(lane, fraction) {
    if (!lane) return;
    const time = this.from + fraction * this.width, index = lane.find(time);
    let what = "nothing recorded";
    if (index < lane.length) {
      const subject = nameOf(lane.subject(index)), isMixed = lane.isMixed(index);
      const parts = FROM_THE_BOTTOM.filter(activity => lane.share(index, activity) > 0).map(activity =>
        lane.activities[activity][0].toLowerCase() + (isMixed ? ` ${percent(lane.share(index, activity))}` : ""));
      const where = subject ? ` in ${subject}${isMixed ? " and others" : ""}` : "";
      what = `${parts.join(", ")} for ${duration(lane.end(index) - lane.begin(index))}${where}`;
    }
    this.readout.textContent = `${lane.name} at ${this.moment(time, this.width / 1000)}: ${what}`;
  }

  // With enough digits to tell moments apart that differ by `step`.
  moment(time, step) {
    const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => sketch.span_ns >= size) ?? ["ns", 1];
    return `${(time / size).toFixed(clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9))} ${unit}`;
  }

  prepare(canvas) {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    return pen;
  }

  drawAxis(colour) {
    const pen = this.prepare(this.axis), least = this.width / this.plotWidth * 110;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
    pen.fillStyle = colour("faint");
    for (let tick = Math.ceil(this.from / step); tick * step < this.from + this.width; tick++) {
      const x = Math.round(this.xOf(tick * step)), label = this.moment(tick * step, step);
      pen.fillRect(x, 4, 1, Timeline.AXIS - 6);
      if (x + 4 + pen.measureText(label).width < this.axis.clientWidth) pen.fillText(label, x + 4, 10);
    }
  }

  // Each column of pixels is a stack of the activities in its time.
  drawLane(pen, lane, top, colours) {
    const columns = Math.floor(this.plotWidth * devicePixelRatio), step = this.width / columns;
    const height = this.pitch - (this.pitch > 16 ? 4 : 1);
    for (let column = 0, run = 1; column < columns; column += run) {
      const from = this.from + column * step, first = lane.find(from);
      if (first === lane.length) break;
      run = clamp(Math.floor((lane.end(first) - from) / step), 1, columns - column);
      const {spent, subjects} = lane.between(first, from, from + run * step);
      const left = this.gutter + column / devicePixelRatio, width = run / devicePixelRatio;
      pen.globalAlpha = !this.highlighted || subjects.some(subject => this.highlighted.has(subject)) ? 1 : 0.2;
      let bottom = top + height;
      for (const activity of FROM_THE_BOTTOM.filter(activity => spent[activity])) {
        const part = height * spent[activity] / sum(spent);
        pen.fillStyle = colours[activity];
        pen.fillRect(left, bottom -= part, width, part);
      }
      if (!lane.isMixed(first) && lane.share(first, IDLE) < 1) this.label(pen, lane, first, [left, top, width, height]);
    }
    pen.globalAlpha = 1;
  }

  label(pen, lane, index, [left, top, width, height]) {
    if (width < 12) return;
    const border = 1 / devicePixelRatio; // part of a pixel would not show
    pen.clearRect(left + width - border, top, border, height);
    const text = nameOf(lane.subject(index)) || (lane.share(index, WORK) ? "serial code" : "");
    pen.fillStyle = "#06090f";
    if (pen.measureText(text).width + 8 < width) pen.fillText(text, left + 4, top + height / 2 + 1);
  }

  draw() {
    if (!this.canvas.isConnected) return;
    const style = getComputedStyle(this.canvas), colour = key => style.getPropertyValue(`--${key}`);
    const pen = this.prepare(this.canvas), hasCursor = this.canvas.matches(":focus-visible");
    this.gutter = Math.ceil(Math.min(200, largest(this.lanes.map(lane => pen.measureText(lane.name).width)))) + 14;
    this.lanes.forEach((lane, index) => {
      pen.fillStyle = colour(hasCursor && index === this.chosenLane ? "accent" : "faint");
      pen.fillText(lane.name, 4, (index + 0.5) * this.pitch - 1, this.gutter - 10);
      this.drawLane(pen, lane, index * this.pitch, lane.activities.map(([, key]) => colour(key)));
    });
    pen.fillStyle = colour("text");
    if (hasCursor) pen.fillRect(this.gutter + this.plotWidth / 2 - 1, this.chosenLane * this.pitch, 2, this.pitch);
    this.drawAxis(colour);
    this.range.textContent = `${duration(this.width)} from ${this.moment(this.from, this.width / 100)}`;
  }
}

const timeline = sketch.lanes?.length && sketch.span_ns ? new Timeline() : null;

function coverageHint() {
  const threads = sketch.lanes.filter(lane => lane.name.startsWith("thread")).length;
  return threads < profile.threads &&
    hint(`The timeline shows ${count(threads)} of ${plural(profile.threads, "thread")}; traces.otf2 has all.`);
}

function addTimeline() {
  if (!timeline) {
    return addSection("timeline", "Timeline", [], element("p", {class: "faint"},
      "This run kept no timeline. For one, measure again with html in OMPSCOPE_OUTPUTS."));
  }
  const controls = [timeline.unmark, timeline.range,
                    button("−", () => timeline.zoom(0.5), {"aria-label": "Zoom out"}),
                    button("+", () => timeline.zoom(2), {"aria-label": "Zoom in"}),
                    button("Whole run", () => timeline.reset())];
  addSection("timeline", "Timeline", controls, timeline.axis, element("div", {class: "lanes"}, timeline.canvas),
    timeline.readout,
    legend([...FROM_THE_BOTTOM.map(index => ACTIVITIES[index]), ...usedDevices.length ? DEVICE_ACTIVITIES.slice(-1) : []]
      .map(([label, key]) => ({label, colour: `var(--${key})`}))),
    element("p", {class: "hint", id: "timeline-keys"},
      "Zoom with Ctrl and the wheel, a double click, or + and −. Drag or use the arrow keys to move; 0 shows all. " +
      "Dense events stack up by their share of the time."),
    coverageHint());
}
