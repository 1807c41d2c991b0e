const words = document.getElementById("words");
const choice = document.getElementById("status");

function filter() {
  const wanted = words.value.toLowerCase();
  for (const row of document.querySelectorAll(".case")) {
    const named = row.querySelector(".name").textContent.toLowerCase().includes(wanted);
    row.hidden = !(named && (!choice.value || row.dataset.status.split(" ").includes(choice.value)));
  }
}

words.addEventListener("input", filter);
choice.addEventListener("input", filter);
