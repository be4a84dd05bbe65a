// Turns a list of <details> frames into a player. Without scripts, the list still works.
for (const root of document.querySelectorAll(".minibpe-player:not([data-ready])")) {
  root.dataset.ready = "true";
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the arrow keys
  root.tabIndex = 0;
  const frames = [...root.querySelectorAll(":scope > details")];
  const last = frames.length - 1;
  const bar = document.createElement("div");
  bar.style.cssText = "display:flex;flex-wrap:wrap;gap:6px;align-items:center;margin-bottom:8px";
  root.prepend(bar);
  let current = 0;
  let timer = null;

  const button = (label, action) => {
    const element = bar.appendChild(document.createElement("button"));
    element.textContent = label;
    element.style.cssText =
      "font:inherit;color:inherit;background:rgba(128,128,128,0.15);cursor:pointer;" +
      "border:1px solid rgba(128,128,128,0.6);border-radius:5px;padding:3px 0;width:4.2em";
    element.addEventListener("click", action);
    return element;
  };
  const draw = (index) => {
    current = Math.max(0, Math.min(last, index));
    slider.value = current;
    frames.forEach((frame, n) => (frame.style.display = n === current ? "block" : "none"));
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const goTo = (index) => {
    pause();
    draw(index);
  };
  const toggle = () => {
    if (timer) return pause();
    draw(current === last ? 0 : current + 1);
    play.textContent = "Pause";
    timer = setInterval(() => (current >= last - 1 ? goTo(last) : draw(current + 1)), 1200);
  };

  button("Back", () => goTo(current - 1));
  const play = button("Play", toggle);
  button("Next", () => goTo(current + 1));
  const slider = bar.appendChild(document.createElement("input"));
  Object.assign(slider, { type: "range", min: 0, max: last, ariaLabel: "Step" });
  slider.style.cssText = "flex:1;min-width:6em;max-width:24em;accent-color:#e8590c";
  slider.addEventListener("input", () => goTo(Number(slider.value)));
  bar.title = "Keys: left, right, Home, End, and space to play";

  root.addEventListener("keydown", (event) => {
    const targets = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: last };
    Object.assign(targets, { PageUp: current - 1, PageDown: current + 1 }); // a lecturer's clicker
    if (event.key in targets) goTo(targets[event.key]);
    else if (event.key === " " && event.target.tagName !== "BUTTON") toggle();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  for (const frame of frames) {
    frame.open = true;
    const summary = frame.querySelector("summary");
    Object.assign(summary.style, { display: "block", cursor: "default" });
    summary.tabIndex = -1;
    summary.addEventListener("click", (event) => event.preventDefault());
  }
  draw(0);
  if (root.matches("body > .minibpe > *")) root.focus({ preventScroll: true }); // a saved page
}
