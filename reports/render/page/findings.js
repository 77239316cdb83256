// The Findings tab. Only the chosen finding is built in full, which keeps long reports quick.
function findingOption(finding, index) {
  const stacks = Object.keys(finding.excerpts), follows = finding.group !== finding.fingerprint;
  return html("li", {role: "option", id: `finding-${index}`, class: finding.severity + (follows ? " follower" : ""),
                     "aria-selected": false},
    html("div", {}, html("span", {class: "count"}, `${follows ? "same cause" : finding.severity} \u00d7${decimal(finding.count)}`),
         html("b", {}, finding.rule)),
    html("div", {}, subject(finding)),
    html("div", {class: "place"}, stacks.length > 0 && place(blamed(finding, stacks[0])).replace(/.*\//, "")));
}

function inGroups(findings) {
  const groups = new Map(findings.map(finding => [finding.group, []]));
  for (const finding of findings) groups.get(finding.group).push(finding);
  return [...groups.values()].flat();
}

function searchText(finding) {
  const frames = Object.values(finding.stacks).flat().map(frame => `${frame.function} ${place(frame)}`);
  return [finding.rule, finding.severity, subject(finding), finding.call, finding.why, finding.debug_group,
          finding.shader, ...finding.marks, ...finding.commands, ...frames].join(" ").toLowerCase();
}

// All words must match. "buffer 3" is that buffer, and a number alone is a whole number.
function matcher(query) {
  const tests = (query.toLowerCase().match(/\bbuffer\s+\d+(?!\S)|\S+/g) ?? []).map(word => {
    if (/\s/.test(word)) return row => row.finding.buffer.name === Number(word.slice("buffer".length));
    const whole = /^\d+$/.test(word) && new RegExp(`\\b${word}\\b`);
    return row => {
      row.text ??= searchText(row.finding);
      return (whole ? whole.test(row.text) : row.text.includes(word)) ||
             (word.length >= 6 && row.finding.fingerprint.startsWith(word));
    };
  });
  return row => tests.every(test => test(row));
}

class Findings {
  // `changed` is called when the reader has changed the filter or the choice.
  constructor(changed) {
    this.changed = changed;
    this.rows = inGroups(report.findings).map((finding, index) => ({finding, option: findingOption(finding, index)}));
    this.list = html("ul", {role: "listbox", tabindex: 0, "aria-label": "Findings"}, this.rows.map(row => row.option));
    this.filter = html("input", {type: "search", placeholder: "Filter by rule, label, function\u2026", "aria-label": "Filter"});
    this.count = html("p", {class: "soft", role: "status"});
    this.detail = html("article", {tabindex: 0, "aria-label": "Finding"});
    this.panel = this.rows.length
      ? html("div", {class: "split"}, html("nav", {}, this.filter, this.count, this.list,
          html("p", {class: "soft keys"}, "\u2191 \u2193 or j k to move, / to filter")), this.detail)
      : html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "No findings"), checksList(),
          html("p", {class: "soft"}, "Coverage lists what this run could not check.")));
    this.list.addEventListener("click", event => {
      const row = this.rows.find(candidate => candidate.option.contains(event.target));
      if (row) this.navigate(row);
    });
    this.filter.addEventListener("input", () => this.refilter());
    document.addEventListener("keydown", event => this.press(event) && event.preventDefault());
    window.addEventListener("resize", () => this.redraw());
  }

  redraw() {
    this.detail.querySelector("figure")?.show?.();
  }

  choose(row) {
    this.chosen?.option.setAttribute("aria-selected", false);
    this.chosen = row;
    this.list.setAttribute("aria-activedescendant", row?.option.id ?? "");
    this.detail.replaceChildren();
    fill(this.detail, {}, row ? findingDetail(row.finding) : [html("p", {class: "soft"}, "No finding matches.")]);
    this.redraw();
    this.detail.scrollTop = 0;
    row?.option.setAttribute("aria-selected", true);
    row?.option.scrollIntoView({block: "nearest"});
  }

  navigate(row) {
    this.choose(row);
    this.changed();
  }

  applyFilter() {
    const matches = matcher(this.filter.value), all = counted(this.rows.length, "finding");
    this.shown = this.rows.filter(row => !(row.option.hidden = !matches(row)));
    this.count.textContent = this.filter.value.trim() ? `${decimal(this.shown.length)} of ${all}` : all;
  }

  refilter() {
    this.applyFilter();
    if (!this.shown.includes(this.chosen)) this.choose(this.shown[0]);
    this.changed();
  }

  // Returns whether that finding is here. It wins over a filter that would hide it.
  open(fingerprint, filter) {
    const row = this.rows.find(candidate => candidate.finding.fingerprint === fingerprint);
    this.filter.value = !row || matcher(filter)(row) ? filter : "";
    this.applyFilter();
    this.choose(row ?? (this.shown.includes(this.chosen) ? this.chosen : this.shown[0]));
    return Boolean(row);
  }

  // Returns whether the key was taken.
  press({key, target, ctrlKey, altKey, metaKey}) {
    if (ctrlKey || altKey || metaKey || !this.list.offsetParent) return false;
    const arrows = {ArrowDown: 1, ArrowUp: -1};
    const paging = {PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity};
    const typing = target === this.filter, inList = target === this.list || target === document.body;
    const move = (typing ? arrows : {j: 1, k: -1, ...inList && {...arrows, ...paging}})[key];
    if (move && this.shown.length) {
      this.navigate(this.shown[Math.max(0, Math.min(this.shown.length - 1, this.shown.indexOf(this.chosen) + move))]);
    } else if (typing && (key === "Enter" || key === "Escape")) {
      if (key === "Escape") this.filter.value = "";
      this.refilter();
      this.list.focus();
    } else if (!typing && key === "/") {
      this.filter.focus();
    } else {
      return false;
    }
    return true;
  }
}
