// The headline, the efficiency, the findings, and each thread's time.
function addHeadline() {
  const program = baseName(profile.program ?? "");
  document.title = `${program} – ompscope`;
  const facts = [profile.host, profile.runtime, plural(profile.events, "event"),
                 profile.paused_ns && `paused for ${duration(profile.paused_ns)}`, profile.complete && profile.ending];
  document.querySelector("main").append(
    element("h1", {title: profile.program}, program),
    element("p", {class: "faint name"}, facts.filter(Boolean).join(" · ")),
    ...profile.complete ? [] : [element("p", {class: "note bad"}, `The program ${profile.ending}.`)],
    ...(profile.notes ?? []).map(note => element("p", {class: "note"}, note)));
}

function efficiencyParts({parallel, serial, load_balance: balance}) {
  return [{label: "Work", colour: "var(--work)", share: parallel},
          {label: "Serial code", colour: "var(--idle)", share: 1 - serial},
          {label: "Imbalance", colour: "var(--wait)", share: serial * (1 - balance)},
          {label: "Runtime and locks", colour: "var(--runtime)", share: serial * balance - parallel}];
}

function taskGraphHint() {
  const graph = profile.task_graph;
  return graph?.span_ns > 0 && profile.constructs.some(row => row.kind === "task") &&
    hint(`Work ${duration(graph.work_ns)}, critical path ${duration(graph.span_ns)}, ` +
         `parallelism ${graph.parallelism.toFixed(1)}.`);
}

function addEfficiency() {
  const {parallel} = profile.efficiency, parts = efficiencyParts(profile.efficiency);
  const figure = (value, label, tone = "") =>
    element("div", {}, element("b", {class: tone}, value), element("span", {}, label));
  const threads = profile.most_threads_at_once;
  addSection("efficiency", "Efficiency", [], element("div", {class: "efficiency"},
    element("div", {class: "figures"},
      figure(percent(parallel), "parallel efficiency", parallel >= 0.8 ? "good" : parallel >= 0.5 ? "fair" : "bad"),
      figure(duration(profile.wall_ns), "wall time"),
      figure(count(threads), threads === 1 ? "thread" : "threads"),
      profile.processes > 1 && figure(count(profile.processes), "processes")),
    element("div", {}, stack(parts), legend(parts), taskGraphHint())));
}

function excerptOf(finding) {
  const excerpt = sketch.excerpts?.[`${finding.file}:${finding.line}`];
  if (!excerpt?.lines?.length) return null;
  const indent = Math.min(...excerpt.lines.filter(Boolean).map(line => line.search(/\S|$/)));
  return element("pre", {}, excerpt.lines.map((line, index) => {
    const number = excerpt.first + index;
    return element("span", {"data-line": number, class: number === finding.line ? "marked" : ""}, line.slice(indent));
  }));
}

const hasPlace = finding => finding.line > 0 || finding.function !== "";

function describeFinding(finding) {
  const [cause, ...advice] = finding.message.split("; ");
  const gain = finding.gain_ns > 0 ? [
    element("b", {}, duration(finding.gain_ns)),
    element("span", {class: "faint"}, finding.gain_is_upper_bound ? "gain at most, " : "gain, ",
            percent(finding.gain_ns / profile.wall_ns))] : [];
  return element("li", {},
    element("div", {class: "gain"}, gain),
    element("div", {},
      element("p", {}, element("span", {class: "kind"}, words(finding.kind)),
        hasPlace(finding) && button(element("code", {}, placeOf(finding)), () => findConstructs(finding),
                           {class: "plain link", title: finding.file}),
        finding.line > 0 && finding.function && element("span", {class: "faint"}, " in ", finding.function)),
      element("p", {class: "cause"}, cause, finding.worst_process && ` (${finding.worst_process})`),
      element("p", {class: "advice"}, advice.join("; "))),
    excerptOf(finding));
}

function addFindings() {
  const FIRST = 5;
  // What a rank would gain is nothing to a job that waits for another.
  const isInVain = finding => finding.max_gain_ns > 0 && finding.gain_ns === 0;
  // What concerns the whole run claims no gain, but comes first: it distorts the rest.
  const isOfWholeRun = finding => !hasPlace(finding) && finding.gain_ns === 0;
  const items = profile.findings.filter(finding => !isInVain(finding))
    .sort((one, other) => isOfWholeRun(other) - isOfWholeRun(one)).map(describeFinding), rest = items.slice(FIRST);
  const list = element("ol", {class: "findings"}, items.slice(0, FIRST));
  const more = button(`Show ${count(rest.length)} more`, () => {
    list.append(...rest);
    rest[0].querySelector("button")?.focus();
    more.remove();
  }, {class: "more"});
  addSection("findings", "What to fix first", [],
    items.length ? list : element("p", {class: "good"}, "Nothing found that would gain 2 % or more."),
    rest.length > 0 && more, cutHint("findings"));
}

const THREAD_PARTS = [["Work", "work_ns", "work"], ["Imbalance", "imbalance_ns", "wait"],
                      ["Locks", "lock_wait_ns", "lock"], ["Runtime", "runtime_ns", "runtime"],
                      ["Idle", "idle_ns", "idle"], ["ompscope", "tool_ns", "tool"]];

function threadStack(thread) {
  const total = sum(THREAD_PARTS.map(([, key]) => thread[key]));
  return stack(THREAD_PARTS.map(([label, key, colour]) =>
    ({label, colour: `var(--${colour})`, share: thread[key] / total})));
}

function threadName(thread) {
  const process = thread.process === undefined ? ""
    : `${profile.process_list?.[thread.process]?.name ?? `process ${thread.process}`}, `;
  return `${process}${thread.type === "helper" ? "helper" : "thread"} ${thread.thread}`;
}

function addThreads() {
  const threads = profile.thread_times;
  const endedIn = ({ended_in: construct}) =>
    construct ? `${construct.waiting ? "waiting in " : ""}${construct.kind} ${placeOf(construct)}` : "";
  const columns = [
    textColumn("Thread", threadName),
    {title: "Share of the run", isText: true, show: (_, thread) => threadStack(thread)},
    ...THREAD_PARTS.map(([title, key]) => numberColumn(title, key, duration)),
    ...threads.some(endedIn) ? [textColumn("At the end", endedIn)] : []];
  addSection("threads", "Threads", [], new SortableTable(columns, threads, "Thread").root,
    legend(THREAD_PARTS.map(([label, , colour]) => ({label, colour: `var(--${colour})`}))),
    cutHint("thread_times"));
}

function addProcesses() {
  const columns = [
    textColumn("Process", process => process.name), textColumn("Host", process => process.host),
    numberColumn("Threads", "threads", count), numberColumn("Wall time", "wall_ns", duration),
    {title: "Efficiency", value: process => process.efficiency?.parallel, show: percent},
    {title: "Share of the run", isText: true,
     show: (_, process) => process.efficiency && stack(efficiencyParts(process.efficiency))},
    textColumn("Ending", process => process.ending)];
  addSection("processes", "Processes", [],
    new SortableTable(columns, profile.process_list, "Process").root, cutHint("process_list"));
}
