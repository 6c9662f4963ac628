// Starting the page.

setUpDownloads(); // First, since it copies the page before anything is drawn on it.
byId("plain").remove();
setUpSummary();
setUpKeys();
showDocuments();
byId("more").addEventListener("click", showMore);
narrow.addEventListener("change", placeDetail);
const loaded = loadReview().then(() => {
  if (review.items.at(-1)?.upload) review.order = "attention";
  showList();
});
if (page.served) {
  setUpForm();
  refreshDocuments();
  byId("documents").addEventListener("toggle", (event) => event.target.open && refreshDocuments());
  document.addEventListener("visibilitychange", () => document.hidden || refreshDocuments());
}
