// The page's frame, and its address: #FINGERPRINT or #TAB, then ?filter=WORDS.
const findings = new Findings(writeAddress);
const panels = {Findings: findings.panel, Streaming: streamingPanel(), Coverage: coveragePanel()};
const notice = html("p", {class: "alert notice", role: "alert", hidden: ""});
let currentTab;

const tabs = Object.entries(panels).map(([name, panel]) => {
  fill(panel, {role: "tabpanel", id: name.toLowerCase(), "aria-label": name}, []);
  const button = html("button", {role: "tab", type: "button", "aria-controls": panel.id}, name);
  button.addEventListener("click", () => {
    selectTab(name);
    writeAddress();
  });
  return button;
});

function selectTab(name) {
  currentTab = name;
  for (const button of tabs) {
    const chosen = button.textContent === name;
    fill(button, {"aria-selected": chosen, tabindex: chosen ? 0 : -1}, []);
    panels[button.textContent].hidden = !chosen;
  }
  findings.redraw();
}

function tabBar() {
  const bar = html("div", {role: "tablist"}, tabs);
  bar.addEventListener("keydown", event => {
    const move = {ArrowRight: 1, ArrowLeft: -1}[event.key];
    const next = move && tabs.at((tabs.indexOf(event.target) + move) % tabs.length);
    next?.click();
    next?.focus();
  });
  return bar;
}

function writeAddress() {
  const filter = findings.filter.value, target = currentTab === "Findings" && findings.chosen?.finding.fingerprint;
  history.replaceState(null, "", `#${target || currentTab}${filter && `?${new URLSearchParams({filter})}`}`);
  notice.hidden = true;
}

function readAddress() {
  const [, target, query] = location.hash.match(/^#?([^?]*)(.*)/), isTab = Object.hasOwn(panels, target);
  selectTab(isTab ? target : "Findings");
  const found = findings.open(target, new URLSearchParams(query).get("filter") ?? "");
  notice.hidden = found || isTab || !target;
  notice.textContent = `This report has no finding ${visible(target)}. It may have been fixed or suppressed.`;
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

document.title = `glsan: ${visible(report.command)}`;
fill(document.body, {}, [
  html("header", {}, html("h1", {}, "glsan"), verdicts(), html("code", {}, visible(report.command)), tabBar()),
  report.failures.map(failure => html("p", {class: "alert", role: "alert"}, visible(sentence(failure)))),
  notice,
  html("main", {}, Object.values(panels)),
]);
window.addEventListener("hashchange", readAddress);
readAddress();
