// The page around the picture. Only the chosen finding is built in full, which keeps long reports quick.
const report = JSON.parse(document.getElementById("data").textContent);

// Control and direction characters in the user's text are shown, not obeyed.
function visible(text) {
  return text.replace(/[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
                      character => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

const decimal = new Intl.NumberFormat("en", {maximumFractionDigits: 2}).format;
const counted = (count, noun) => `${decimal(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;

function size(bytes) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log2(bytes || 1) / 10)));
  return `${decimal(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function bufferName({name, label}) {
  return visible(`buffer ${name}` + (label ? ` "${label}"` : ""));
}

function subject(finding) {
  if (!finding.buffer.name && !finding.length) return visible(finding.call);
  return bufferName(finding.buffer) + (finding.length ? `, ${byteRange(finding.offset, finding.length)}` : "");
}

function place(frame) {
  return visible(frame.line ? `${frame.file}:${frame.line}` : `${frame.module}+0x${frame.offset.toString(16)}`);
}

function blamed(finding, stack) {
  return finding.stacks[stack][finding.excerpts[stack].frame];
}

function siteCard(finding, stack, title) {
  const excerpt = finding.excerpts[stack];
  if (!excerpt) return null;
  const frame = blamed(finding, stack), frames = finding.stacks[stack];
  const end = frames.findIndex(outer => outer.function === "main") + 1 || frames.length;
  return html("section", {class: `card site ${stack}`},
    html("h3", {}, visible(title), html("span", {class: "place"}, place(frame))),
    excerpt.lines.length > 0 && html("pre", {class: "source"}, excerpt.lines.map((line, index) =>
      html("div", {class: excerpt.first + index === frame.line ? "here" : ""},
           html("i", {}, String(excerpt.first + index)), visible(line)))),
    html("ol", {}, frames.slice(0, end).map((outer, index) =>
      html("li", {}, `#${index} ${visible(outer.function)} `,
           html("span", {class: "soft"}, place(outer), outer.inlined && " (inlined)")))));
}

function siteCards(finding) {
  const verb = {call: `${finding.call || "GL"} called`, store: "Written", load: "Read"}[finding.access];
  const commandAtFault = finding.access === "call" && finding.excerpts.gpu_use;
  const inexact = finding.access !== "call" && !finding.access_exact ? " (first access on that page)" : "";
  return html("div", {class: "columns"}, Object.entries({
    access: `${verb} in frame ${finding.frame}${inexact}`,
    gpu_use: `Used by ${finding.call || "a command"} of frame ${finding.use_frame}`,
    fence: "The fence that was needed",
    wait: "The wait that did not prove enough",
    waited_fence: "The fence that was waited on",
    map: "Mapped",
    creation: "Created",
  }).map(([stack, title]) => !(stack === "access" && commandAtFault) && siteCard(finding, stack, title)));
}

function facts(rows) {
  return html("dl", {class: "card padded"}, rows.filter(([, value]) => value).map(([name, value]) =>
    [html("dt", {}, name), html("dd", {}, visible(value))]));
}

function findingDetail(finding) {
  const rule = report.rules[finding.rule];
  const unknownWriter = finding.access !== "call" && !finding.excerpts.access;
  return [
    html("div", {},
      html("h2", {}, html("span", {class: `pill ${finding.severity}`}, finding.severity), finding.rule,
           subject(finding) && `: ${subject(finding)}`),
      html("p", {class: "soft"}, `${sentence(rule.summary)} Seen ${counted(finding.count, "time")}`,
           finding.processes > 1 && ` in ${decimal(finding.processes)} processes`, ".")),
    facts([["Why", finding.why], ["Fix", finding.fix], ["Damage", finding.damage], ["Used as", finding.role],
           ["Writer", unknownWriter && "not known: the change was found by comparing"]]),
    timelineFigure(finding),
    siteCards(finding),
    facts([["Thread", finding.thread], ["Debug group", finding.debug_group],
           ...finding.commands.map(command => ["Process", command]), ["Fingerprint", finding.fingerprint]]),
    html("details", {class: "card padded"}, html("summary", {}, `About ${finding.rule}`),
      html("p", {}, `${rule.meaning} See ${rule.specification}.`),
      html("h3", {}, "Wrong"), html("pre", {}, rule.wrong), html("h3", {}, "Right"), html("pre", {}, rule.right)),
  ];
}

function findingOption(finding, index) {
  const stacks = Object.keys(finding.excerpts);
  return html("li", {role: "option", id: `finding-${index}`, class: finding.severity, "aria-selected": false},
    html("div", {}, html("span", {class: "count"}, `${finding.severity} \u00d7${decimal(finding.count)}`),
         html("b", {}, finding.rule)),
    html("div", {}, subject(finding)),
    html("div", {class: "place"}, stacks.length > 0 && place(blamed(finding, stacks[0])).replace(/.*\//, "")));
}

function searchText(finding) {
  const frames = Object.values(finding.stacks).flat().map(frame => `${frame.function} ${place(frame)}`);
  return [finding.rule, finding.severity, subject(finding), finding.call, finding.why, finding.debug_group,
          finding.fingerprint, ...finding.commands, ...frames].join(" ").toLowerCase();
}

function findingsPanel() {
  if (!report.findings.length)
    return html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "No findings"), coverageTiles(),
      html("p", {class: "soft"}, "Coverage lists what this run could not check.")));
  const rows = report.findings.map((finding, index) => ({finding, option: findingOption(finding, index)}));
  const list = html("ul", {role: "listbox", tabindex: 0, "aria-label": "Findings"}, rows.map(row => row.option));
  const filter = html("input", {type: "search", placeholder: "Filter by rule, label, function\u2026", "aria-label": "Filter"});
  const detail = html("article", {tabindex: 0, "aria-label": "Finding"});
  let shown = rows, chosen;

  function choose(row) {
    chosen?.option.setAttribute("aria-selected", false);
    chosen = row;
    list.setAttribute("aria-activedescendant", row?.option.id ?? "");
    detail.replaceChildren();
    fill(detail, {}, row ? findingDetail(row.finding) : [html("p", {class: "soft"}, "No finding matches.")]);
    detail.scrollTop = 0;
    row?.option.setAttribute("aria-selected", true);
    row?.option.scrollIntoView({block: "nearest"});
  }

  function navigate(row) {
    choose(row);
    location.replace(`#${row.finding.fingerprint}`);
  }

  list.addEventListener("click", event => {
    const row = rows.find(candidate => candidate.option.contains(event.target));
    if (row) navigate(row);
  });
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(" ");
    shown = rows.filter(row => {
      row.text ??= searchText(row.finding);
      row.option.hidden = !words.every(word => row.text.includes(word));
      return !row.option.hidden;
    });
    if (!shown.includes(chosen)) choose(shown[0]);
  });
  document.addEventListener("keydown", event => {
    if (event.ctrlKey || event.altKey || event.metaKey || !list.offsetParent) return;
    const arrows = {ArrowDown: 1, ArrowUp: -1};
    const paging = {PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity};
    const inList = event.target === list || event.target === document.body;
    const move = (event.target === filter ? arrows : {j: 1, k: -1, ...inList && {...arrows, ...paging}})[event.key];
    if (move && shown.length) navigate(shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(chosen) + move))]);
    else if (event.key === "/" && event.target !== filter) filter.focus();
    else return;
    event.preventDefault();
  });
  queueMicrotask(() => choose(rows.find(row => `#${row.finding.fingerprint}` === location.hash) ?? rows[0]));
  return html("div", {class: "split"},
    html("nav", {}, filter, list, html("p", {class: "soft"}, "\u2191 \u2193 or j k to move, / to filter")), detail);
}

// A heading that starts with ">" is that of a column of numbers.
function table(headings, rows) {
  const look = column => ({class: headings[column][0] === ">" ? "number" : ""});
  return html("div", {class: "card scroll"}, html("table", {},
    html("thead", {}, html("tr", {}, headings.map((name, column) => html("th", look(column), name.replace(">", ""))))),
    html("tbody", {}, rows.map(cells => html("tr", {}, cells.map((cell, column) => html("td", look(column), cell)))))));
}

function streamRow(stream) {
  const share = Math.min(1, stream.peak_bytes_in_flight / (stream.buffer.size || 1));
  const stalls = stream.blocked_ms / stream.frames >= 1 && share >= .9;
  const hint = stalls ? "Full, and waits block: a larger ring helps unless the GPU is the limit"
    : !stream.persistent && stream.orphanings_per_frame >= .5 ? "Orphaned constantly: worth a persistent ring" : "";
  return [
    [html("b", {}, bufferName(stream.buffer)), stream.persistent && html("span", {class: "soft"}, " persistent"),
     html("div", {class: "place", title: visible(stream.command)}, place(stream.creation))],
    size(stream.buffer.size), size(stream.bytes_per_frame),
    [`${size(stream.peak_bytes_in_flight)} (${Math.round(100 * share)}%)`,
     html("div", {class: stalls ? "meter warning" : "meter"}, html("div", {style: `width: ${100 * share}%`}))],
    `${decimal(stream.blocked_ms)} ms`, decimal(stream.orphanings_per_frame), decimal(stream.frames), hint,
  ];
}

function streamingPanel() {
  return html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "Streaming"),
    report.streams.length
      ? table(["Buffer", ">Size", ">Bytes per frame", ">Peak in flight", ">Blocked in waits", ">Orphanings per frame",
               ">Frames", "Hint"], report.streams.map(streamRow))
      : html("p", {class: "soft"}, "No buffer was streamed."),
    report.streams_omitted > 0 && html("p", {class: "soft"}, `${counted(report.streams_omitted, "quieter buffer")} left out.`)));
}

function coverageTiles() {
  const names = {processes: "processes", contexts: "contexts", mappings: "mappings", gpu_commands: "GPU commands",
                 fences: "fences", waits: "waits", frames: "frames", traps: "page traps"};
  return html("div", {class: "tiles"}, Object.entries(names).map(([key, name]) =>
    html("div", {class: "card padded"}, html("b", {}, decimal(report.coverage[key])), html("span", {class: "soft"}, name))));
}

function coveragePanel() {
  const {unchecked, limits} = report.coverage, unused = report.unused_suppressions;
  return html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "Coverage"), coverageTiles(),
    unchecked.length
      ? table(["Unchecked", ">Times", "Meaning"], unchecked.map(gap => [gap.reason, decimal(gap.count), gap.message]))
      : html("p", {class: "soft"}, "Nothing is listed as unchecked."),
    limits.length > 0 && table(["Standing limits"], limits.map(limit => [sentence(limit)])),
    unused.length > 0 && table(["Unused suppression", "Line"], unused.map(line =>
      [html("code", {}, visible(`${line.rule}:${line.pattern}`)), visible(`${line.file}:${line.line}`)]))));
}

function tabs(panels) {
  const buttons = Object.entries(panels).map(([name, panel]) => {
    fill(panel, {role: "tabpanel", id: name, "aria-label": name}, []);
    const button = html("button", {role: "tab", type: "button", "aria-controls": name}, name);
    button.addEventListener("click", () => select(button));
    return button;
  });
  function select(chosen) {
    for (const button of buttons) {
      fill(button, {"aria-selected": button === chosen, tabindex: button === chosen ? 0 : -1}, []);
      panels[button.textContent].hidden = button !== chosen;
    }
  }
  const bar = html("div", {role: "tablist"}, buttons);
  bar.addEventListener("keydown", event => {
    const move = {ArrowRight: 1, ArrowLeft: -1}[event.key];
    const next = move && buttons.at((buttons.indexOf(event.target) + move) % buttons.length);
    next?.click();
    next?.focus();
  });
  select(buttons.find(button => `#${button.textContent}` === location.hash) ?? buttons[0]);
  return bar;
}

function verdicts() {
  const pill = (look, words) => html("span", {class: `pill ${look}`}, words);
  const gaps = report.coverage.unchecked.length;
  return [
    ["error", "warning", "note"].map(severity => {
      const count = report.findings.filter(finding => finding.severity === severity).length;
      return count > 0 && pill(severity, counted(count, severity));
    }),
    !report.findings.length && report.exit_status === 0 && pill("good", "no findings"),
    ![0, 66, null].includes(report.exit_status) && pill("error", `exit status ${report.exit_status}`),
    gaps > 0 && pill("warning", `${gaps} unchecked`),
    report.suppressed > 0 && pill("note", `${decimal(report.suppressed)} suppressed`),
  ];
}

const panels = {Findings: findingsPanel(), Streaming: streamingPanel(), Coverage: coveragePanel()};
document.title = `glsan: ${visible(report.command)}`;
fill(document.body, {}, [
  html("header", {}, html("h1", {}, "glsan"), verdicts(), html("code", {}, visible(report.command)), tabs(panels)),
  report.failures.map(failure => html("p", {class: "alert", role: "alert"}, sentence(failure))),
  html("main", {}, Object.values(panels)),
]);
