// The map: a dot for each text, and names where there is room.

import { find, GREY } from "./elements.js";
import { counted, thousands } from "./figures.js";
import { QUOTES } from "./rules.js";
import { drawers, selectAndShow, state } from "./selection.js";

const [GRID, MARGIN, REACH, MAX_NAMES] = [999, 22, 12, 40];
const canvas = find("#map canvas");
let dots = [];
let names = [];
let radius = 0;

/** @param {State} state */
function drawMap({ run, corpus, view }) {
  find("#map").hidden = !run.points.length;
  find("#tip").hidden = true;
  if (!run.points.length) return;
  const count = run.points.length / 3;
  find("#map figcaption").textContent =
    `${count < corpus.total ? `${thousands(count)} of the ${thousands(corpus.total)} texts` : counted(count, "text")}` +
    ". Near dots are alike; long distances mean little.";
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);

  const chosen = new Set(/** @type {unknown[]} */ (QUOTES ? view.texts : view.chosen));
  dots = Array.from({ length: count }, (_, index) => {
    const [place, x, y] = run.points.slice(3 * index, 3 * index + 3);
    const cluster = run.byId.get(run.assigned[place]);
    const lit = !view.isNarrowed || chosen.has(QUOTES ? place : cluster);
    const position = { x: MARGIN + (x / GRID) * (width - 2 * MARGIN), y: MARGIN + (y / GRID) * (height - 2 * MARGIN) };
    return { ...position, cluster, lit, text: corpus.texts[place] };
  });
  radius = Math.min(6, Math.max(1.6, Math.sqrt((width * height) / count) / 4.5));
  context.globalAlpha = 0.85;
  for (const dot of dots.filter((dot) => !dot.lit)) drawDot(context, dot, radius, "#dfe4e5");
  for (const dot of dots.filter((dot) => dot.lit)) {
    drawDot(context, dot, radius + (view.isNarrowed ? 0.8 : 0), dot.cluster?.colour ?? GREY);
  }
  context.globalAlpha = 1;
  // With few dots, or a selection, a name goes beside its dots and not over them.
  drawNames(context, run.clusters, width, count < 200 || view.isNarrowed ? [-15, 15] : [0, -10, 10, -21, 21]);
}

function drawDot(context, { x, y }, radius, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

// Where a cluster's dots are densest, for its name. The mean of a scattered cluster may lie in another cluster.
function thickest(members) {
  const some = members.slice(0, 200);
  const crowds = some.map((dot) => some.filter((other) => Math.hypot(dot.x - other.x, dot.y - other.y) < 35));
  const crowd = crowds.reduce((best, next) => (next.length > best.length ? next : best));
  return ["x", "y"].map((axis) => crowd.reduce((sum, dot) => sum + dot[axis], 0) / crowd.length);
}

function drawNames(context, clusters, width, shifts) {
  const font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
  Object.assign(context, { font, textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 4 });
  Object.assign(context, { fillStyle: "#1c2a2f", strokeStyle: "#ffffffe6" });
  const members = new Map(clusters.map((cluster) => [cluster, []]));
  for (const dot of dots) if (dot.lit) members.get(dot.cluster)?.push(dot);
  names = [];
  const fullest = [...members].filter(([, own]) => own.length).sort(([, a], [, b]) => b.length - a.length);
  for (const [cluster, own] of fullest.slice(0, MAX_NAMES)) {
    const letters = [...cluster.name];
    const text = letters.length > 30 ? `${letters.slice(0, 29).join("")}…` : cluster.name;
    const half = context.measureText(text).width / 2 + 4;
    const [middleX, middleY] = thickest(own);
    const x = Math.min(Math.max(middleX, half), width - half);
    const free = (y) => names.every((name) => Math.abs(name.x - x) > name.half + half || Math.abs(name.y - y) > 18);
    const y = shifts.map((shift) => middleY + shift).find(free);
    if (y === undefined) continue;
    names.push({ x, y, half, cluster });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

// The dot under the pointer or, failing that, the name, or else a dot nearby.
function pointedAt({ offsetX: x, offsetY: y }) {
  let [nearest, least] = [null, REACH];
  for (const dot of dots) {
    const distance = Math.hypot(dot.x - x, dot.y - y) + (dot.lit ? 0 : REACH / 2);
    if (distance < least) [nearest, least] = [dot, distance];
  }
  const name = names.find((name) => Math.abs(name.x - x) < name.half && Math.abs(name.y - y) < 7);
  return name && least > radius + 1 && name.cluster !== nearest?.cluster ? name : nearest;
}

function drawTip(event) {
  const [tip, target] = [find("#tip"), pointedAt(event)];
  tip.hidden = !target;
  canvas.style.cursor = target?.cluster ? "pointer" : "";
  if (!target) return;
  tip.firstChild.textContent = target.cluster?.name ?? "";
  tip.lastChild.textContent = target.text || counted(target.cluster.counted.count, ...state.run.unit);
  const below = event.offsetY + 16 + tip.offsetHeight < canvas.clientHeight;
  tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, canvas.clientWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.max(0, below ? event.offsetY + 16 : event.offsetY - tip.offsetHeight - 10)}px`;
}

canvas.addEventListener("mousemove", drawTip);
canvas.addEventListener("mouseleave", () => {
  find("#tip").hidden = true;
});
canvas.addEventListener("click", (event) => {
  const id = pointedAt(event)?.cluster?.id;
  selectAndShow({ cluster: id === undefined || id === state.selection.cluster ? null : id });
});
drawers.push(drawMap);
new ResizeObserver(() => drawMap(state)).observe(canvas);
