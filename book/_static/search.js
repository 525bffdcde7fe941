// Search the passages that book/_ext/course/search.py lists. `Stemmer` and `stopwords` are Sphinx's.
{
  const MOST_RESULTS = 40;
  const MOST_FROM_A_PAGE = 3;
  const EXCERPT = 260; // characters
  // What it is worth for a passage's own name to hold the query. Running text has no name.
  const WEIGHTS = { definition: 40, term: 30, heading: 10, call: 8 };
  const WORD = /\d+(?:\.\d+)+|[\p{L}\d]+/gu;

  const stemmer = new Stemmer();
  const known = new Map();
  const stem = (word) => {
    // British and American spellings meet at -ize and -yze.
    const plain = word.toLowerCase().replace(/(?<=..[iy])s(?=e[ds]?$|ing$|ations?$)/, "z");
    if (!known.has(plain)) known.set(plain, stemmer.stemWord(plain));
    return known.get(plain);
  };
  const words = (text) => text.match(WORD) ?? [];
  const stems = (text) => words(text).map(stem);

  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  const telling = words(query).filter((word) => !stopwords.includes(word.toLowerCase()));
  const wanted = (telling.length ? telling : words(query)).map(stem);
  const phrase = ` ${stems(query).join(" ")} `;
  const isCode = /[a-z][_.][a-z]/i.test(query);

  const score = ({ kind, name, text, isApi }) => {
    const found = stems(`${name} ${text}`);
    if (!wanted.length || !wanted.every((word) => found.includes(word))) return 0;
    const named = stems(name);
    let points = 1 + Math.min(found.filter((word) => wanted.includes(word)).length, 4) / 4;
    if (` ${found.join(" ")} `.includes(phrase)) points += 2;
    if (wanted.every((word) => named.includes(word))) {
      points += WEIGHTS[kind] * (1 + wanted.length / named.length);
    }
    // The course comes before the API, unless the query is written as code.
    return points * (isApi ? (isCode ? 4 : 0.5) : 1);
  };

  const excerpt = (text) => {
    const first = [...text.matchAll(WORD)].find(([word]) => wanted.includes(stem(word)))?.index ?? 0;
    const start = first > EXCERPT / 2 ? text.lastIndexOf(" ", first - EXCERPT / 4) + 1 : 0;
    const end = text.indexOf(" ", start + EXCERPT);
    return `${start ? "… " : ""}${end < 0 ? text.slice(start) : `${text.slice(start, end)} …`}`;
  };

  const result = ({ page, title, id, section, name, text }) => {
    const hits = new Set(words(`${name} ${text}`).filter((word) => wanted.includes(stem(word))));
    const item = document.createElement("li");
    const link = item.appendChild(document.createElement("a"));
    link.href = `${page}?${new URLSearchParams({ mark: [...hits].join(" ") })}#${id}`;
    link.textContent = section && section !== title ? `${title} › ${section}` : title;
    item.appendChild(document.createElement("p")).textContent = excerpt(text);
    markWords(item.lastChild, [...hits]);
    return item;
  };

  const ranked = PAGES.flatMap(({ passages, ...page }) => passages.map((p) => ({ ...page, ...p })))
    .map((passage) => ({ ...passage, points: score(passage) }))
    .filter(({ points }) => points)
    .sort((a, b) => b.points - a.points);
  const shown = [];
  for (const passage of ranked) {
    if (shown.length === MOST_RESULTS) break;
    const crowded = shown.filter(({ page }) => page === passage.page).length >= MOST_FROM_A_PAGE;
    // As a method's description is, in each class that inherits it.
    const repeated = passage.text && shown.some(({ text }) => text === passage.text);
    if (!crowded && !repeated) shown.push(passage);
  }

  const box = document.querySelector(".bd-search-container input");
  box.value = query;
  box.focus();
  const status = shown.length ? `The best passages for “${query}”:` : `Nothing found for “${query}”.`;
  if (query) document.querySelector("#search-results > p").textContent = status;
  document.querySelector("#search-results > ol").append(...shown.map(result));
}
