// @ts-check
// Report strings come from users' source code. Insert them only as text nodes or attribute values, never as HTML.
"use strict";

/** @typedef {{target: string, verdict: string, same_as: string, reason: string, bytes: number, bytes_are_estimates: boolean, removed: boolean}} Variant */
/** @typedef {{id: string, summary: string, message: string, remedy: string}} Finding */
/** @typedef {{name: string, short_name: string, file: string, line: number}} SourceFunction */
/** @typedef {SourceFunction & {wasted_bytes: number, variants: Variant[], findings: Finding[]}} ClonedFunction */
/** @typedef {{label: string, className: string, initialDirection: number, getSortKey: (fn: ClonedFunction) => string | number}} Column */
/** @typedef {{version: string, speed: number, error: number, built: boolean, outcome: string}} Version */

// Table layout dominates the time of a filter update, so the page size bounds that time.
const ROWS_PER_PAGE = 25;
const MAX_EXPANDED_CRASHES = 3;
const COPY_FEEDBACK_MS = 1500;
const MAX_EXPANDED_RECOMMENDATIONS = 3;
const VERDICT_SORT_ORDER = ["default", "identical", "equivalent", "marginal", "useful"];
const VERDICT_TERMS = new Set(["identical", "equivalent", "redundant", "marginal", "useful", "removed"]);
/** @type {Record<string, string>} */
const VERDICT_SYMBOLS = { default: "", identical: "=", equivalent: "=", marginal: "~", useful: "+" };

/** @param {string} id */
const getElement = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const report = JSON.parse(getElement("data").textContent ?? "");
/** @type {ClonedFunction[]} */
const functions = report.functions;
/** @type {string[]} */
const targets = report.targets.map((/** @type {{target: string}} */ row) => row.target);

const numberFormat = new Intl.NumberFormat("en");
/** @param {number} count @param {boolean} isEstimate */
const formatSize = (count, isEstimate = report.sizes_are_estimates) => (isEstimate ? "~" : "") + numberFormat.format(count);
/** @param {number} count */
const getByteUnit = (count) => (count === 1 ? "byte" : "bytes");
/** @param {number} count @param {boolean} [isEstimate] */
const formatBytes = (count, isEstimate) => `${formatSize(count, isEstimate)} ${getByteUnit(count)}`;
/** @param {SourceFunction} sourceFunction */
const formatLocation = (sourceFunction) => `${sourceFunction.file}:${sourceFunction.line}`;
/** @param {ClonedFunction} fn @param {string} target */
const findVariant = (fn, target) => fn.variants.find((variant) => variant.target === target);

/** @param {HTMLElement} parent @param {string} tag */
function appendElement(parent, tag, textContent = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent, className }));
}

/** Clears the `hidden` attribute of the section `id`, and returns the section. @param {string} id */
const showSection = (id) => Object.assign(getElement(id), { hidden: false });

/** @param {HTMLElement} parent @param {string} label */
function appendDetails(parent, label) {
  const details = appendElement(parent, "details");
  appendElement(details, "summary", label);
  return details;
}

/** @param {HTMLElement} parent @param {string | null} attribute */
function appendSnippet(parent, attribute) {
  if (!attribute) return;
  const line = appendElement(parent, "p", "", "snippet");
  const code = appendElement(line, "code", attribute);
  const button = appendElement(line, "button", "Copy");
  button.ariaLive = "polite";
  let resetTimer = 0;
  button.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(attribute);
      button.textContent = "Copied";
    } catch {
      // `navigator.clipboard` is undefined outside a secure context.
      button.textContent = "Selected";
    }
    clearTimeout(resetTimer);
    resetTimer = setTimeout(() => (button.textContent = "Copy"), COPY_FEEDBACK_MS);
  };
}

/** Lists the `known-crash` findings, grouped by remedy. */
function renderCrashes() {
  const crashes = functions.flatMap((fn) =>
    fn.findings.filter(({ id }) => id === "known-crash").map((finding) => ({ ...finding, location: formatLocation(fn) })),
  );
  if (!crashes.length) return;
  const parent = showSection("crashes");
  appendRuleSummary(parent, crashes[0]);
  for (const [remedy, group] of Map.groupBy(crashes, (crash) => crash.remedy)) {
    let list = appendElement(parent, "ul");
    for (const [index, { location, message }] of group.entries()) {
      if (index === MAX_EXPANDED_CRASHES)
        list = appendElement(appendDetails(parent, `More functions (${group.length - index})`), "ul");
      appendElement(list, "li", `${location}: ${message}.`);
    }
    appendElement(parent, "p", `Remedy: ${remedy}.`);
  }
}

/** @param {HTMLElement} parent @param {Finding} finding */
function appendRuleSummary(parent, { id, summary }) {
  const line = appendElement(parent, "p");
  appendElement(line, "strong", id);
  line.append(`: ${summary}.`);
}

function renderAdvice() {
  const recommendations = report.advice.flatMap(
    (/** @type {{recommendations: object[]}} */ advice) => advice.recommendations,
  );
  if (!recommendations.length) return;
  /** @type {HTMLElement} */
  let parent = showSection("advice");
  appendElement(parent, "p", report.caveat);
  for (const [index, { heading, current, places, attribute, outcome, shorter }] of recommendations.entries()) {
    if (index === MAX_EXPANDED_RECOMMENDATIONS)
      parent = appendDetails(parent, `More advice (${recommendations.length - index})`);
    const article = appendElement(parent, "article");
    appendElement(article, "h3", heading);
    appendElement(article, "p", `Now: ${current}`);
    appendSnippet(article, attribute);
    appendElement(article, "p", outcome);
    if (places.length > 2) appendElement(appendDetails(article, "Every place"), "p", places.join(", "));
    if (!shorter.length) continue;
    const list = appendElement(appendDetails(article, "Shorter lists"), "ul");
    for (const step of shorter) appendSnippet(appendElement(list, "li", step.outcome), step.attribute);
  }
}

function renderSpeeds() {
  /** @type {Version[]} */
  const allVersions = report.measurements.flatMap((/** @type {{versions: Version[]}} */ row) => row.versions);
  const maxSpeed = allVersions.reduce((maximum, { speed, error }) => Math.max(maximum, speed * (1 + error)), 1);
  const formatPercent = (/** @type {number} */ speed) => `${(100 * Math.max(speed, 0)) / maxSpeed}%`;
  for (const { name, cpu, workload, share, versions, unmeasured } of report.measurements) {
    const article = appendElement(showSection("speeds"), "article");
    appendElement(article, "h3", name);
    appendElement(article, "p", `${(100 * share).toFixed(1)}% of the time of ${workload}, on ${cpu}`);
    const chart = appendElement(article, "div", "", "chart speeds");
    for (const { version, speed, error, built, outcome } of versions) {
      appendElement(chart, "span", version);
      const bar = appendElement(chart, "div", "", "bar");
      appendElement(bar, "span", "", built ? "useful" : "default").style.width = formatPercent(speed);
      Object.assign(appendElement(bar, "span", "", "error-bar").style, {
        left: formatPercent(speed * (1 - error)),
        width: formatPercent(2 * speed * error),
      });
      appendElement(bar, "span", "", "baseline").style.left = formatPercent(1);
      appendElement(chart, "span", built ? `${outcome}; built` : outcome);
    }
    if (unmeasured.length) appendElement(article, "p", `Not measured: ${unmeasured.join(", ")}`);
  }
}

function renderCopies() {
  if (!report.auto.length && !report.refusals.length) return;
  const copyList = appendElement(showSection("auto"), "ul");
  for (const copy of report.auto) {
    appendElement(
      copyList,
      "li",
      `${copy.short_name} for ${copy.target} at ${formatLocation(copy)}, ${formatBytes(copy.bytes)}: ${copy.reason}`,
    );
  }
  if (!report.auto.length) appendElement(copyList, "li", "None.");
  if (!report.refusals.length) return;
  const rejectionList = appendElement(appendDetails(getElement("auto"), `Rejected (${report.refusals.length})`), "ul");
  for (const { message } of report.refusals) appendElement(rejectionList, "li", message);
}

function renderChart() {
  const maxBytes = Math.max(1, ...report.targets.map((/** @type {{bytes: number}} */ row) => row.bytes));
  for (const row of report.targets) {
    appendElement(getElement("chart"), "span", row.target);
    const bar = appendElement(getElement("chart"), "div", "", "bar");
    const remainingBytes = row.bytes - row.marginal_bytes - row.wasted_bytes;
    const segments = [
      [row.target === "default" ? "default" : "useful", remainingBytes],
      ["marginal", row.marginal_bytes],
      ["redundant", row.wasted_bytes],
    ];
    for (const [kind, size] of segments) appendElement(bar, "span", "", kind).style.width = `${(100 * size) / maxBytes}%`;
    Object.assign(bar, {
      role: "img",
      ariaLabel: segments.map(([kind, size]) => `${formatBytes(size)} ${kind}`).join(", "),
    });
    const removed = row.removed ? `, ${formatSize(row.removed_bytes, row.removed_bytes_are_estimates)} removed` : "";
    appendElement(getElement("chart"), "span", `${formatBytes(row.bytes)}${removed}`, "number");
  }
}

/** `initialDirection` is 1 for ascending and -1 for descending. @type {Column[]} */
const columns = [
  { label: "Function", className: "", initialDirection: 1, getSortKey: (fn) => fn.short_name.toLowerCase() },
  { label: "Place", className: "", initialDirection: 1, getSortKey: (fn) => `${fn.file}:${String(fn.line).padStart(9)}` },
  { label: "Wasted", className: "number", initialDirection: -1, getSortKey: (fn) => fn.wasted_bytes },
  ...targets.map((target) => ({
    label: target,
    className: "target",
    initialDirection: -1,
    getSortKey: (/** @type {ClonedFunction} */ fn) => VERDICT_SORT_ORDER.indexOf(findVariant(fn, target)?.verdict ?? ""),
  })),
  { label: "Findings", className: "", initialDirection: -1, getSortKey: (fn) => fn.findings.length },
];
let sortOrder = { column: columns[2], direction: -1 };
let pageIndex = 0;

/** Returns the filter terms that describe the verdict of `variant`. @param {Variant} variant */
function getVerdictTerms({ verdict, removed }) {
  return [verdict, ...(VERDICT_SYMBOLS[verdict] === "=" ? ["redundant"] : []), ...(removed ? ["removed"] : [])];
}

/** Each function with the lower-case text that the filter searches. */
const searchIndex = functions.map((fn) => {
  const variantTerms = fn.variants.flatMap((variant) => [variant.target, ...getVerdictTerms(variant)]);
  const terms = [fn.short_name, fn.name, formatLocation(fn), ...fn.findings.map((finding) => finding.id), ...variantTerms];
  return { fn, text: terms.join(" ").toLowerCase() };
});
let sortedIndex = searchIndex;

function sortFunctions() {
  const { column, direction } = sortOrder;
  sortedIndex = searchIndex
    .map((entry) => ({ ...entry, key: column.getSortKey(entry.fn) }))
    .toSorted((a, b) => direction * (Number(a.key > b.key) - Number(a.key < b.key)));
  [...getElement("header-row").children].forEach((heading, index) => {
    heading.ariaSort = columns[index] !== column ? null : direction > 0 ? "ascending" : "descending";
  });
}

/** Returns the functions that match every filter term. A target and a verdict must match the same variant. */
function filterFunctions() {
  const terms = getElement("filter").value.toLowerCase().split(/\s+/);
  const requiresWaste = getElement("wasted-only").checked;
  const targetTerms = targets.filter((target) => terms.includes(target.toLowerCase()));
  const verdictTerms = terms.filter((term) => VERDICT_TERMS.has(term));
  /** @param {Variant | undefined} variant */
  const matchesVerdict = (variant) => verdictTerms.every((term) => variant && getVerdictTerms(variant).includes(term));
  return sortedIndex
    .filter(({ fn, text }) => terms.every((term) => text.includes(term)) && (fn.wasted_bytes > 0 || !requiresWaste))
    .map(({ fn }) => fn)
    .filter((fn) => targetTerms.every((target) => matchesVerdict(findVariant(fn, target))));
}

/** @param {ClonedFunction} fn */
function createDetailsRow(fn) {
  const row = Object.assign(document.createElement("tr"), { className: "details" });
  const cell = appendElement(Object.assign(appendElement(row, "td"), { colSpan: columns.length }), "div");
  if (fn.name !== fn.short_name) appendElement(cell, "code", fn.name);
  for (const finding of fn.findings) {
    appendRuleSummary(cell, finding);
    appendElement(cell, "p", `${finding.message}. Remedy: ${finding.remedy}.`, "finding");
  }
  const list = appendElement(cell, "ul");
  for (const variant of fn.variants) {
    const size = formatBytes(variant.bytes, variant.bytes_are_estimates);
    appendElement(list, "li", `${variant.target}, ${size}${variant.removed ? ", removed" : ""}: ${variant.reason}`);
  }
  return row;
}

/** @param {ClonedFunction} fn */
function appendRow(fn) {
  const row = appendElement(getElement("function-rows"), "tr", "", "function");
  const toggleButton = appendElement(appendElement(row, "td", "", "name"), "button", fn.short_name);
  toggleButton.ariaExpanded = "false";
  // Click events on `toggleButton`, including keyboard activation, bubble to `row`.
  row.onclick = () => {
    const wasExpanded = toggleButton.ariaExpanded === "true";
    if (wasExpanded) row.nextElementSibling?.remove();
    else row.after(createDetailsRow(fn));
    toggleButton.ariaExpanded = String(!wasExpanded);
  };
  appendElement(row, "td", formatLocation(fn), "location");
  appendElement(row, "td", formatSize(fn.wasted_bytes), "number").dataset.unit = getByteUnit(fn.wasted_bytes);
  const classLeaders = [...new Set(fn.variants.map((variant) => variant.same_as))];
  for (const variant of targets.map((target) => findVariant(fn, target))) {
    const cell = appendElement(row, "td");
    if (!variant) continue;
    cell.textContent =
      VERDICT_SYMBOLS[variant.verdict] + (classLeaders.indexOf(variant.same_as) + 10).toString(36).toUpperCase();
    cell.className = `cell ${variant.verdict}${variant.removed ? " removed" : ""}`;
    cell.ariaLabel = `${variant.target}: ${variant.verdict}${variant.removed ? ", removed" : ""}`;
    cell.dataset.target = variant.target;
  }
  appendElement(row, "td", fn.findings.map((finding) => finding.id).join(", "), "findings");
}

/** Renders one page of the filtered functions. @param {number} requestedPageIndex */
function renderTablePage(requestedPageIndex) {
  const matches = filterFunctions();
  const lastPageIndex = Math.max(Math.ceil(matches.length / ROWS_PER_PAGE) - 1, 0);
  pageIndex = Math.min(Math.max(requestedPageIndex, 0), lastPageIndex);
  const start = pageIndex * ROWS_PER_PAGE;
  const rows = matches.slice(start, start + ROWS_PER_PAGE);
  getElement("function-rows").replaceChildren();
  rows.forEach(appendRow);
  const [first, last, total] = [start + 1, start + rows.length, matches.length].map(numberFormat.format);
  getElement("row-range").textContent = rows.length
    ? `Rows ${first} to ${last} of ${total}`
    : "No function matches the filter.";
  // Unlike `disabled`, `ariaDisabled` leaves the keyboard focus on the button.
  Object.assign(getElement("previous"), { hidden: lastPageIndex === 0, ariaDisabled: String(pageIndex === 0) });
  Object.assign(getElement("next"), { hidden: lastPageIndex === 0, ariaDisabled: String(pageIndex === lastPageIndex) });
}

function renderFunctions() {
  if (!functions.length) return;
  showSection("variants");
  for (const column of columns) {
    appendElement(appendElement(getElement("header-row"), "th", "", column.className), "button", column.label).onclick =
      () => {
        sortOrder = { column, direction: sortOrder.column === column ? -sortOrder.direction : column.initialDirection };
        sortFunctions();
        renderTablePage(0);
      };
  }
  getElement("filter").oninput = getElement("wasted-only").onchange = () => renderTablePage(0);
  getElement("previous").onclick = () => renderTablePage(pageIndex - 1);
  getElement("next").onclick = () => renderTablePage(pageIndex + 1);
  // After a history navigation, the browser restores the form controls without an `input` event.
  addEventListener("pageshow", ({ persisted }) => persisted || renderTablePage(0));
  renderChart();
  sortFunctions();
  renderTablePage(0);
}

for (const line of report.summary) appendElement(getElement("totals"), "li", line);
getElement("estimates").hidden = !report.sizes_are_estimates && !report.totals.removed_bytes_are_estimates;
renderCrashes();
renderSpeeds();
renderAdvice();
renderFunctions();
renderCopies();
