// The Streaming and Coverage tabs.
const STREAM_COLUMNS = [
  ["Buffer", "its name and label, the line that created it, and its process"],
  [">Size", "of its storage"],
  [">Bytes per frame", "uploaded, or mapped for writing and flushed; of a persistent map, those that commands took from it"],
  [">Peak in flight", "the most bytes that unfinished commands used at one time, and their share of the size"],
  [">Blocked in waits", "time spent waiting or polling for the fences that released its bytes, and its share of the buffer's life"],
  [">Orphanings per frame", "how often its storage was replaced"],
  [">Frames", "swaps during its life, or fences if the program never swaps"],
  ["Hint", "what might make it faster"],
];

const percent = share => `${Math.round(100 * Math.min(1, share))}%`;

function stalls({blocked_ms, lifetime_ms, frames}) {
  return blocked_ms >= frames || (lifetime_ms > 0 && blocked_ms >= Math.max(10, lifetime_ms / 10));
}

function streamHint(stream, share) {
  if (stalls(stream))
    return (share >= .9 ? "Full, and waits block: a larger ring helps" :
                          "Waits block although there is room: more slots help, not larger ones,") + " unless the GPU is the limit";
  return !stream.persistent && stream.orphanings_per_frame >= .5 ? "Orphaned constantly: worth a persistent ring" : "";
}

function streamRow(stream) {
  const share = stream.peak_bytes_in_flight / (stream.buffer.size || 1);
  return [
    [html("b", {}, bufferName(stream.buffer)), stream.persistent && html("span", {class: "soft"}, " persistent"),
     html("div", {class: "place"}, place(stream.creation)), html("div", {class: "place process"}, visible(stream.command))],
    size(stream.buffer.size), size(stream.bytes_per_frame),
    [`${size(stream.peak_bytes_in_flight)} (${percent(share)})`,
     html("div", {class: stalls(stream) ? "meter warning" : "meter"}, html("div", {style: `width: ${percent(share)}`}))],
    `${decimal(stream.blocked_ms)} ms` + (stream.lifetime_ms > 0 ? ` (${percent(stream.blocked_ms / stream.lifetime_ms)})` : ""),
    decimal(stream.orphanings_per_frame), decimal(stream.frames), streamHint(stream, share),
  ];
}

function streamingPanel() {
  return html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "Streaming"),
    report.streams.length
      ? [table(STREAM_COLUMNS.map(([heading]) => heading), report.streams.map(streamRow)),
         facts(STREAM_COLUMNS.map(([heading, meaning]) => [heading.replace(">", ""), meaning]))]
      : html("p", {class: "soft"}, "No buffer was streamed."),
    report.streams_omitted > 0 && html("p", {class: "soft"}, `${counted(report.streams_omitted, "quieter buffer")} left out.`)));
}

function coverageTiles() {
  const nouns = {processes: "process", contexts: "context", mappings: "mapping", gpu_commands: "GPU command",
                 fences: "fence", waits: "wait", frames: "frame", traps: "page trap"};
  return html("div", {class: "tiles"}, Object.entries(nouns).map(([key, noun]) =>
    html("div", {class: "card padded"}, html("b", {}, decimal(report.coverage[key])), " ",
         html("span", {class: "soft"}, plural(report.coverage[key], noun)))));
}

function checksList() {
  const {checks, watched_commands} = report.coverage;
  const watched = family => family === "shader indices" ? `, ${decimal(watched_commands)} of them watched` : "";
  return checks.length > 0 && facts(checks.map(({family, count, of}) =>
    [capital(family), count ? [`${of}: `, html("b", {}, decimal(count)), watched(family)] : `nothing to check: no ${of}`]));
}

function gapPlace({buffer, call, site: [site], creation: [creation]}) {
  const what = [(buffer.name || buffer.label) && bufferName(buffer), !buffer.label && creation && `created at ${place(creation)}`];
  const where = [visible(call), site && `at ${place(site)}`];
  return html("div", {class: "place"}, [what, where].map(words => words.filter(Boolean).join(" ")).filter(Boolean).join(", "));
}

function gapsTable(heading, gaps) {
  return table([heading, ">Times", "Meaning", "Where"], gaps.map(gap => [
    html("b", {}, gap.reason), decimal(gap.count), [sentence(gap.message), html("div", {class: "soft"}, gap.advice)],
    gap.places.map(gapPlace)]));
}

function coveragePanel() {
  const {unchecked, suppressed_unchecked: suppressed, limits} = report.coverage, unused = report.unused_suppressions;
  return html("div", {}, html("div", {class: "sheet"}, html("h2", {}, "Coverage"), coverageTiles(), checksList(),
    unchecked.length ? gapsTable("Unchecked", unchecked) : html("p", {class: "soft"}, "Nothing is listed as unchecked."),
    suppressed.length > 0 && gapsTable("Unchecked, and suppressed", suppressed),
    limits.length > 0 && table(["Standing limits"], limits.map(limit => [visible(sentence(limit))])),
    unused.length > 0 && table(["Unused suppression", "Line"], unused.map(line =>
      [html("code", {}, visible(`${line.rule}:${line.pattern}`)), visible(`${line.file}:${line.line}`)]))));
}
