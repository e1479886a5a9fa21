// Search names only the chapter of a numbered result. The link's anchor, such as #lemma-5-2-in-05-margins, has the rest.
addEventListener("DOMContentLoaded", () => {
  const results = document.getElementById("search-results");
  if (!results) return;
  new MutationObserver(() => {
    for (const link of results.querySelectorAll(".kind-index > a:not(.named)")) {
      const [, initial, kind, number] = link.hash.match(/^#([a-z])([a-z]+)-([\d-]+)-in-/);
      link.classList.add("named");
      link.prepend(`${initial.toUpperCase()}${kind} ${number.replace("-", ".")}, in chapter `);
    }
  }).observe(results, { childList: true, subtree: true });
});
