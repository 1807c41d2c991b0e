// Ids belong to the cases, so the page's own parts are found by class.
const words = document.querySelector(".filters input");
const choice = document.querySelector(".filters select");
const noMatch = document.querySelector(".no-match");
const cases = [...document.querySelectorAll(".case")];

// The filter is kept in the history entry, so Back and a reload bring it back.
function setFilter(text, status) {
  if (words.value !== text) words.value = text;
  choice.value = status;
  const wanted = text.trim().toLowerCase();
  for (const row of cases) {
    const named = row.querySelector(".name").textContent.toLowerCase().includes(wanted);
    row.hidden = !(named && (!choice.value || row.dataset.status.split(" ").includes(choice.value)));
  }
  noMatch.hidden = cases.some((row) => !row.hidden);
  history.replaceState({ text, status }, "");
}

function linkedCase() {
  try {
    return document.getElementById(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return null; // A stray % in the address.
  }
}

function followLink() {
  const row = linkedCase();
  if (!row) return;
  if (row.hidden) setFilter("", "");
  row.open = true;
  row.scrollIntoView();
}

function arrive() {
  const seen = history.state;
  if (seen) {
    setFilter(seen.text, seen.status);
    linkedCase()?.setAttribute("open", "");
  } else {
    setFilter(words.value, choice.value);
    followLink();
  }
}

for (const field of [words, choice]) field.addEventListener("input", () => setFilter(words.value, choice.value));
noMatch.querySelector("button").addEventListener("click", () => setFilter("", ""));
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) followLink(); // The address will not change.
});
addEventListener("popstate", arrive);
arrive();
