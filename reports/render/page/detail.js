// One finding in full.
function blamed(finding, stack) {
  return finding.stacks[stack][finding.excerpts[stack].frame];
}

// Without its result, template arguments and parameters.
function bareName(name) {
  for (let longer; longer !== name;) [longer, name] = [name, name.replace(/<[^<>]*>/g, "")];
  return name.replace(/(?<!operator)\(.*/, "").replace(/^[^(]* /, "");
}

// Runs of the system's frames become one item, and those outside the user's outermost frame are left out.
function frameItems(frames, first) {
  const items = [];
  let next = 0;
  for (const [index, frame] of frames.entries()) {
    if (index !== first && (index < first || frame.system)) continue;
    if (index > next)
      items.push(html("li", {class: "soft"}, `#${next}${index - 1 > next ? `-${index - 1}` : ""} `,
                      `(${visible(bareName(frames[index - 1].function) || frames[index - 1].module)})`));
    items.push(html("li", {}, `#${index} ${visible(frame.function)} `,
                    html("span", {class: "soft"}, place(frame), frame.inlined && " (inlined)")));
    next = index + 1;
    if (frame.function === "main") break;
  }
  return items;
}

function siteCard(finding, stack, title) {
  const excerpt = finding.excerpts[stack];
  if (!excerpt) return null;
  const frame = blamed(finding, stack);
  return html("section", {class: `card site ${stack}`},
    html("h3", {}, visible(title), html("span", {class: "place"}, place(frame))),
    excerpt.lines.length > 0 && html("pre", {class: "source"}, excerpt.lines.map((line, index) =>
      html("div", {class: excerpt.first + index === frame.line ? "here" : ""},
           html("i", {}, String(excerpt.first + index)), visible(line)))),
    html("ol", {}, frameItems(finding.stacks[stack], excerpt.frame)));
}

function siteCards(finding) {
  const [access] = finding.stacks.access, [use] = finding.stacks.gpu_use;
  const verb = {call: `${!use && finding.call || "GL"} called`, store: "Written", load: "Read"}[finding.access];
  const commandAtFault = finding.access === "call" && use && use.offset === access?.offset && use.module === access.module;
  const inexact = finding.access !== "call" && !finding.access_exact ? " (first access on that page)" : "";
  const named = ({number, frame}) => number ? `: fence ${number} of frame ${frame}` : "";
  return html("div", {class: "columns"}, Object.entries({
    access: `${verb} in frame ${finding.frame}${inexact}`,
    gpu_use: `Used by ${finding.call || "a command"} of frame ${finding.use_frame}`,
    related: finding.related ? capital(finding.related) : "An earlier call",
    deletion: "The buffer was deleted",
    fence: `The fence that was needed${named(finding.fence)}`,
    wait: finding.cause === "late-wait" ? "The wait that came too late" : "The wait that did not prove enough",
    waited_fence: `The fence that was waited on${named(finding.waited_fence)}`,
    map: "Mapped",
    creation: "Created",
  }).map(([stack, title]) => !(stack === "access" && commandAtFault) && siteCard(finding, stack, title)));
}

function origin(finding) {
  if (finding.processes <= 1 && finding.marks.length <= 1) return null;
  return html("p", {class: "soft origin"}, "The details are those of one occurrence",
              finding.command && [", in ", html("code", {}, visible(finding.command))],
              finding.mark && [", under the mark ", html("code", {}, visible(finding.mark))], ".");
}

function sameCause(finding) {
  const SHOWN = 12, others = report.findings.filter(other => other.group === finding.group && other !== finding);
  return others.length > 0 && [
    others.slice(0, SHOWN).map(other => html("a", {href: `#${other.fingerprint}`}, other.rule === finding.rule && subject(other) || `${other.rule}: ${subject(other)}`)),
    others.length > SHOWN && `and ${decimal(others.length - SHOWN)} more`];
}

function findingDetail(finding) {
  const rule = report.rules[finding.rule];
  const unknownWriter = finding.access !== "call" && !finding.excerpts.access;
  return [
    html("div", {},
      html("h2", {}, html("span", {class: `pill ${finding.severity}`}, finding.severity), finding.rule,
           subject(finding) && `: ${subject(finding)}`),
      html("p", {class: "soft"}, `${sentence(rule.summary)} Seen ${counted(finding.count, "time")}`,
           finding.processes > 1 && ` in ${decimal(finding.processes)} processes`, "."), origin(finding)),
    facts([["Why", finding.why], ["Fix", finding.fix], ["Damage", finding.damage], ["Used as", finding.role],
           ["Shader", finding.shader], ["Earlier", !finding.excerpts.related && finding.related],
           ["Writer", unknownWriter && "not known: the change was found by comparing"],
           ["Marks", finding.marks.join(", ")], ["Same cause", sameCause(finding)]]),
    timelineFigure(finding),
    siteCards(finding),
    facts([["Thread", finding.thread], ["Debug group", finding.debug_group],
           ...finding.commands.map(command => ["Process", command]), ["Fingerprint", finding.fingerprint]]),
    html("details", {class: "card padded"}, html("summary", {}, `About ${finding.rule}`),
      html("p", {}, `${rule.meaning} See ${rule.specification}.`),
      html("h3", {}, "Wrong"), html("pre", {}, rule.wrong), html("h3", {}, "Right"), html("pre", {}, rule.right)),
  ];
}

