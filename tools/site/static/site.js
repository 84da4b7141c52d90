// The theme's menu button is a checkbox, which Space toggles. Let Enter do the same.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".sidebar-toggle")) event.target.click();
});
