// Users' text reaches the page only as text nodes. What is chosen is in the address, after the #.
const REFRESH_MS = 1000;
const CATALOG_REFRESH_MS = 5000;
const MOST_BOARDS_SHOWN = 200;

const byId = (id) => document.getElementById(id);
const word = (name) => name.split("_").pop().toLowerCase();
const count = (number) => number.toLocaleString("en");
const score = (text) => text.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const given = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
const linkTo = (changes) => `#${given({ ...chosen(), ...changes })}`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child));
  return element;
}

const note = (text) => make("p", { className: "quiet" }, text);
const failure = (text) => make("p", { className: "error" }, text);
const tile = (title, figure, detail) => [make("small", {}, title), make("strong", {}, figure), note(detail)];
const memberLink = (id) => make("a", { href: linkTo({ member: id }), title: id }, make("bdi", {}, id));

// An unchanged panel is left alone, so that a selection or an open menu in it survives.
function show(id, ...children) {
  const next = byId(id).cloneNode();
  next.append(...children.filter((child) => child));
  if (!next.isEqualNode(byId(id))) byId(id).replaceChildren(...next.childNodes);
}

async function ask(command, values = {}) {
  try {
    return await (await fetch(`api/${command}?${given(values)}`)).json();
  } catch {
    return { error: "The console is not answering. Is `rankfeed console` still running?" };
  }
}

function timeText(time, timeZone) {
  return new Date(time).toLocaleString("sv", { timeZone: timeZone || undefined, dateStyle: "short", timeStyle: "short" });
}

function ageText(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(Math.max(seconds, 0) / size)} ${unit}`;
}

function entries(reply, member) {
  if (reply.error) return (reply.code === "NOT_FOUND" ? note : failure)(reply.error);
  if (!reply.entries.length) return note("Nobody is ranked in this period yet.");
  const line = (tag, cells, properties) => make("tr", properties, ...cells.map((cell) => make(tag, {}, cell)));
  const rows = reply.entries.map(({ rank, member_id: id, score: points }) =>
    line("td", [count(rank), id ? memberLink(id) : "(erased)", score(points)], { className: id === member ? "chosen" : "" }),
  );
  return make("table", {}, line("th", ["Rank", "Member", "Score"]), ...rows);
}

function histogram({ error, buckets }) {
  if (error || !buckets.length) return [error ? failure(error) : note("There are no scores yet.")];
  const most = Math.max(...buckets.map((bucket) => bucket.count));
  const bars = buckets.map((bucket) => {
    const bar = make("span");
    bar.style.height = bucket.count ? `max(${(100 * bucket.count) / most}%, 2px)` : "0";
    const title = `${score(bucket.from_score)} to ${score(bucket.to_score)}: ${count(bucket.count)}`;
    return make("div", { title }, bar);
  });
  const step = Math.ceil(buckets.length / 6);
  const labelled = (i) => i % step === 0 && i + step <= buckets.length;
  const labels = buckets.map((bucket, i) => make("small", {}, labelled(i) && score(bucket.from_score)));
  return [
    note(`From ${score(buckets[0].from_score)} to ${score(buckets.at(-1).to_score)}. The tallest bar is ${count(most)}.`),
    make("div", { className: "bars" }, ...bars),
    make("div", { className: "axis" }, ...labels),
  ];
}

function feed({ error, items, ranks_error: ranksError }) {
  if (error || !items.length) return [error ? failure(error) : note("This feed is empty.")];
  const posts = items.map(({ post, author_entry: entry }) =>
    make(
      "article",
      {},
      make("small", {}, timeText(post.create_time)),
      memberLink(post.author_id),
      entry?.rank > 0 && make("span", { className: "rank" }, `#${count(entry.rank)}`),
      post.body_base64 ? note("(not text)") : make("p", { dir: "auto" }, post.body),
    ),
  );
  return [ranksError && failure(`No ranks: ${ranksError}`), ...posts];
}

function showView(view) {
  const kind = view ? word(view.kind) : "";
  const built = kind === "snapshot" && view.version > 0;
  const age = built ? ageText((Date.now() - Date.parse(view.as_of_time)) / 1000) : "–";
  show("total", ...tile("Members", view ? count(view.total) : "–", "in this period"));
  show("version", ...tile("Served as", kind || "–", view?.version ? `version ${view.version}` : ""));
  show("age", ...tile("Snapshot age", age, built ? "it grows while nobody writes" : kind && "there is no snapshot"));
}

function showBacklog({ error, pending_posts: pending, oldest_pending_age: oldest }) {
  const detail = pending ? `the oldest for ${ageText(parseFloat(oldest))}` : "posts on their way";
  show("backlog", ...tile("Delivery backlog", error ? "–" : count(pending), error ? "" : detail), error && failure("No answer from feed"));
}

let catalog = { boards: [] };
const chosenBoard = () => catalog.boards?.find(({ id }) => id === chosen().board);
const boardId = () => chosen().board ?? catalog.boards?.[0]?.id;

function termsOf(board) {
  const operation = board.rollup ? `${word(board.rollup.aggregate)} of ${board.rollup.sources.map((source) => source.board_id).join(", ")}` : word(board.operation);
  const period = word(board.period) !== "none" && `by the ${word(board.period)} in ${board.time_zone}`;
  return [word(board.mode), operation, period].filter((term) => term).join(" · ");
}

function showBoards() {
  if (catalog.error) return show("boards", failure(catalog.error));
  const found = catalog.boards.filter(({ id }) => id.toLowerCase().includes(byId("filter").value.toLowerCase()));
  const links = found.slice(0, MOST_BOARDS_SHOWN).map((board) => {
    const properties = { href: linkTo({ board: board.id, at: "" }), className: board.id === boardId() ? "chosen" : "" };
    return make("a", properties, make("bdi", {}, board.id), make("small", {}, termsOf(board)));
  });
  show("boards", ...links, found.length > links.length && note(`and ${count(found.length - links.length)} more`));
}

async function refreshCatalog() {
  catalog = await ask("board/list", { size: 100000 });
  showBoards();
  const board = chosen().board ? chosenBoard() : catalog.boards?.[0];
  show("title", boardId() ?? "No boards yet");
  show("terms", board ? termsOf(board) : boardId() ? "" : "`rankfeed board create` makes one.");
  const { periods = [] } = board?.time_zone ? await ask("period/list", { BOARD: board.id, size: 100000 }) : {};
  const dated = periods.filter((period) => period.start_time).reverse();
  const options = dated.map(({ start_time: start, state }) => new Option(`${timeText(start, board.time_zone)} · ${word(state)}`, start));
  show("period", new Option("The present period", ""), ...options);
  Object.assign(byId("period"), { hidden: !dated.length, value: chosen().at ?? "" });
}

async function refreshPanels() {
  const address = location.hash;
  const { at, member } = chosen();
  const BOARD = boardId();
  const [top, around, spread, posts, backlog] = await Promise.all([
    BOARD && ask("top", { BOARD, at, live: member }),
    BOARD && member && ask("around", { BOARD, at, MEMBER: member, size: 10 }),
    BOARD && ask("histogram", { BOARD, at }),
    member && ask("feed/show", { USER: member, board: BOARD }),
    ask("feed/backlog"),
  ]);
  if (address !== location.hash) return;
  const prompt = "Click a member, or type an id above.";
  showView(top?.view);
  showBacklog(backlog);
  show("top", top && entries(top, member));
  show("around", around ? entries(around, member) : note(prompt));
  show("histogram", ...(spread ? histogram(spread) : []));
  show("feed", ...(posts ? feed(posts) : [note(prompt)]));
}

async function keepDoing(refresh, pause) {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(() => keepDoing(refresh, pause), pause);
  }
}

async function refreshAll() {
  byId("member").value = chosen().member ?? "";
  await refreshCatalog();
  await refreshPanels();
}

byId("filter").oninput = showBoards;
byId("member").onchange = ({ target }) => (location.hash = linkTo({ member: target.value }));
byId("period").onchange = ({ target }) => (location.hash = linkTo({ at: target.value }));
window.onhashchange = refreshAll;
await refreshAll();
keepDoing(refreshCatalog, CATALOG_REFRESH_MS);
keepDoing(refreshPanels, REFRESH_MS);
