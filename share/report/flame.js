// The flame graph of call paths, with the callers on top.
const WAITING_FRAME = "[waiting]";

// From an object that has microseconds for each "a;b;c".
function callTree(stacks) {
  const root = {name: "all threads", ns: 0, children: new Map()};
  for (const [stack, us] of Object.entries(stacks)) {
    let node = root;
    node.ns += 1000 * us;
    for (const name of stack.split(";")) {
      if (!node.children.has(name)) node.children.set(name, {name, ns: 0, parent: node, children: new Map()});
      node = node.children.get(name);
      node.ns += 1000 * us;
    }
  }
  return root;
}

class Flame {
  static NARROWEST = 0.002;

  constructor() {
    this.tree = callTree(sketch.stacks);
    this.root = element("div", {class: "flame", role: "group", "aria-label": "Flame graph",
                                onkeydown: event => this.onKey(event)});
    this.readout = element("p", {class: "readout"});
    this.zoom(this.tree);
  }

  describe(node) { return `${node.name}: ${duration(node.ns)}, ${percent(node.ns / this.tree.ns)}`; }

  // Only the current frame is a stop for the Tab key; the arrow keys move between frames.
  frame(node, isCaller) {
    const kind = node.name === WAITING_FRAME ? "waits" : /^(!\$omp|omp_)/.test(node.name) ? "construct" : "";
    const tell = () => this.readout.textContent = this.describe(node);
    return node.button = button(node.name, () => this.zoom(node).focus(), {
      class: isCaller ? "caller" : kind, tabindex: node === this.zoomed ? 0 : -1,
      "aria-label": this.describe(node), onfocus: tell, onpointerenter: tell});
  }

  branch(node, width) {
    const children = [...node.children.values()].filter(child => child.ns >= Flame.NARROWEST * this.zoomed.ns)
      .sort((one, other) => other.ns - one.ns);
    return element("div", {style: `width: ${100 * width}%`}, this.frame(node),
      element("div", {class: "callees"}, children.map(child => this.branch(child, child.ns / node.ns))));
  }

  // Returns the node's frame.
  zoom(node) {
    this.zoomed = node;
    let graph = this.branch(node, 1);
    for (let caller = node.parent; caller; caller = caller.parent) {
      graph = element("div", {style: "width: 100%"}, this.frame(caller, true), element("div", {class: "callees"}, graph));
    }
    this.root.replaceChildren(graph);
    this.readout.textContent = this.describe(node);
    return node.button;
  }

  onKey(event) {
    const branch = event.target.parentNode;
    const next = {ArrowLeft: branch.previousSibling, ArrowRight: branch.nextSibling,
                  ArrowDown: branch.lastChild.firstChild,
                  ArrowUp: branch.parentNode === this.root ? null : branch.parentNode.parentNode}[event.key];
    if (next !== undefined) event.preventDefault();
    next?.firstChild.focus();
  }
}

function addFlame() {
  const flame = new Flame();
  addSection("flame", "Call paths", [], flame.root, flame.readout,
    hint("Widths are the time of all threads. Click a frame to zoom in, or move with the arrow keys and press Enter."),
    sketch.processes < profile.processes &&
      hint(`From ${count(sketch.processes)} of the ${count(profile.processes)} processes.`));
}
