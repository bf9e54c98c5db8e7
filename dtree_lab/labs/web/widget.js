// Where a frame lives: in a notebook beside the lab's top controls, or alone on a saved page.
import { Frame } from "./frame.js";
import { listen } from "./gestures.js";
import { Kernel } from "./kernel.js";
import { make } from "./panel.js";

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const STILLS = Symbol.for("dtree_lab.stills");

function render({ model, el }) {
  const frame = new Frame(el), kernel = new Kernel(model, frame), followed = new Map();
  const follow = async (name, id) => {
    followed.set(id, () => {});
    const slider = await model.widget_manager.get_model(id), get = (trait) => slider.get(trait);
    const moved = () => {
      const position = get("index") ?? Math.round((get("value") - get("min")) / get("step"));
      const isKernels = model.get("shown").sliders[name]?.[1] === position;
      if (!isKernels || kernel.hand?.slider === name) kernel.move(name, position);
    };
    const change = get("index") === undefined ? "change:value" : "change:index";
    slider.on(change, moved);
    followed.set(id, () => slider.off(change, moved));
  };
  const receive = () => {
    const shown = model.get("shown");
    frame.main = shown.main;
    kernel.receive(shown);
    for (const [name, [id]] of Object.entries(shown.sliders)) followed.has(id) || follow(name, id);
  };
  receive();
  model.on("change:shown", receive);
  model.on("msg:custom", (message, buffers) => kernel.hear(message, buffers));
  listen(frame, kernel);
  const attached = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting || !el.closest(".dl-lab")) return;
    attached.disconnect();
    listenToControls(el.closest(".dl-lab"), kernel);
    setTimeout(() => kernel.aim(kernel.aimed ?? frame.main), 200); // once the lab is painted
  });
  attached.observe(el);
  return () => {
    attached.disconnect();
    followed.forEach((stop) => stop());
    frame.remove();
  };
}

function listenToControls(lab, kernel) {
  const on = (type, handler) => lab.addEventListener(type, handler, true);
  const controlOf = (target) => target.closest(".dl-controls > *");
  const nameOf = (target) => controlOf(target)?.className.match(/dl-control-(\S+)/)?.[1];
  const reach = ({ target }) => {
    if (nameOf(target) in kernel.model.get("shown").sliders) kernel.aim(nameOf(target));
  };
  const label = () => {
    for (const part of lab.querySelectorAll(".dl-controls :is(.noUi-handle,.ui-slider-handle)")) {
      part.ariaLabel = controlOf(part).querySelector(".widget-label").textContent;
    }
    lab.querySelector(".widget-play button")?.setAttribute("aria-label", "Play or pause");
  };
  label();
  on("focusin", label);
  on("focusin", reach);
  on("pointerover", reach);
  for (const type of ["click", "change"]) {
    on(type, ({ target }) => {
      const name = nameOf(target);
      if (!name || name in kernel.model.get("shown").sliders) return;
      kernel.forget();
      if (!target.closest(".dl-upload")) return;
      const onchange = ({ target }) => kernel.upload(name, target.files[0]);
      (kernel.chooser = make("input", "", { type: "file", onchange })).click();
    });
  }
  on("keydown", ({ key, target, isComposing }) => {
    if (key !== "Enter" || isComposing || !target.matches(".widget-text input")) return;
    target.dispatchEvent(new Event("change", { bubbles: true })); // or it waits for a click elsewhere
  });
  // On its own, End goes to the maximum that a slider had when it was made.
  on("keydown", (event) => {
    const slider = event.key === "End" && event.target.closest(".noUi-target")?.noUiSlider;
    if (!slider) return;
    event.stopPropagation();
    event.preventDefault();
    slider.set(event.target.ariaValueMax);
  });
}

// A saved widget reopens as "model not found", so our outputs are saved as stills of their frames.
function initialize({ model }) {
  const notebook = model.widget_manager?.context?.model;
  if (!notebook?.toJSON) return;
  if (!notebook[STILLS]) {
    const toJSON = notebook.toJSON.bind(notebook), stills = (notebook[STILLS] = new Map());
    notebook.toJSON = () => {
      const content = toJSON();
      for (const output of content.cells.flatMap((cell) => cell.outputs ?? [])) {
        const still = stills.get(output.data?.[WIDGET_VIEW]?.model_id);
        if (still) output.data = still;
      }
      return content;
    };
  }
  const keep = () => notebook[STILLS].set(model.get("shown").lab, model.get("shown").saved);
  keep();
  model.on("change:shown", keep);
}

// Once only, since each new style sheet makes the browser restyle the whole notebook.
export function addStyle(css) {
  const style = document.getElementById("dl-style") ?? make("style", "", { id: "dl-style" });
  if (style.textContent !== css) document.head.appendChild(style).textContent = css;
}

export function standalone(label, stops, start) {
  const lab = document.querySelector(".dl-lab"), readout = make("output");
  const slider = make("input", "dl-main", { type: "range", max: stops.length - 1, value: start });
  const bar = make("label", "dl-controls", { hidden: stops.length < 2 });
  slider.ariaLabel = label;
  bar.append(label, slider, readout);
  lab.append(bar);
  const frame = new Frame(lab), nothing = () => {};
  slider.oninput = () => {
    const [name, shown] = stops[slider.value];
    readout.value = name;
    if (shown) frame.show({ ...shown, clicks: [], hint: "" });
    frame.element.querySelectorAll(".dl-editor input").forEach((box) => (box.disabled = true));
  };
  slider.oninput();
  listen(frame, new Kernel({ send: nothing }, frame));
}

export default { initialize, render };
