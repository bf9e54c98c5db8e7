// Mends what ipywidgets leaves undone for keyboards and screen readers. Runs once for each lab.
const lab = this.closest(".dl-lab");
const unnamed = ".noUi-handle, select, input[type=text], .widget-play button";

function name(control) {
  const widget = control.closest(".widget-inline-hbox");
  const label = widget?.title || widget?.querySelector(".widget-label")?.textContent.trim();
  const action = control.previousSibling ? " from the start" : " or pause";
  if (label) control.ariaLabel = label + (control.matches("button") ? action : "");
}

setTimeout(() => lab?.querySelectorAll(unnamed).forEach(name), 1000);
lab?.addEventListener("focusin", ({ target }) => target.matches(unnamed) && name(target));

// On its own, End goes to the maximum that a slider had when it was made.
lab?.addEventListener("keydown", (event) => {
  const slider = event.key === "End" && event.target.closest(".noUi-target")?.noUiSlider;
  if (!slider) return;
  event.stopPropagation();
  event.preventDefault();
  slider.set(event.target.ariaValueMax);
}, true);
