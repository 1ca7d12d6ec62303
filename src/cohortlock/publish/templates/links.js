// MLflow previews this page in a frame where a link to a section leads nowhere.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && self !== top) {
    event.preventDefault();
    document.getElementById(link.hash.slice(1)).scrollIntoView();
  }
});
