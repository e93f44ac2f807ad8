// Plotly.react redraws the axes and every trace, which costs several times a learner's whole run.
// When only some traces' numbers have moved, this hands just those to plotly's own trace modules.
// They are not public, so plotly is held to one major version, and a test compares both routes.

const NUMBERS = ["x", "y", "z", "text", "hovertext", "customdata"];
const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const same = (a, b) =>
  isList(a) && isList(b) ? a.length === b.length && a.every((item, i) => same(item, b[i])) : Object.is(a, b);

// Plotly hides an empty trace, and only a full redraw would bring it back. A gap draws nothing too.
const neverEmpty = (trace) => (trace.type === "scatter" && !trace.x.length ? { ...trace, x: [NaN], y: [NaN] } : trace);

// All of a figure but its numbers.
const outline = ({ data, layout }) => JSON.stringify([layout, data.map((trace) => Object.entries(trace).map(
  ([key, value]) => [key, NUMBERS.includes(key) && isList(value) ? trace.x.length > 0 : value]))]);

function retrace(plot, traces) {
  const subplot = plot._fullLayout._plots.xy;
  traces.forEach((trace, index) => {
    const full = plot._fullData[index];
    const moved = NUMBERS.filter((key) => isList(trace[key]) && !same(trace[key], plot.data[index][key]));
    for (const key of moved) plot.data[index][key] = full[key] = trace[key];
    if (!moved.length || full.visible !== true) return;

    const module = full._module;
    if (full._length) full._length = Math.min(trace.x.length, trace.y.length);
    const points = (plot.calcdata[index] = module.calc(plot, full));
    points[0].t ??= {};
    points[0].trace = full;
    const layer = subplot.plot.select(`.${module.name}layer`);
    // Given a transition, even of no length, the scatter module leaves its other traces alone.
    if (module.name === "scatter") return module.plot(plot, subplot, [points], layer, { duration: 0 });
    module.crossTraceCalc?.(plot, subplot);
    const kin = plot.calcdata.filter(([{ trace }]) => trace._module === module && trace.visible === true);
    module.plot(plot, subplot, kin, layer);
    module.style(plot);
  });
}

// Where the axes are in the plot, in pixels.
function plotArea({ _fullLayout: { xaxis, yaxis } }) {
  return { left: xaxis._offset, top: yaxis._offset, width: xaxis._length, height: yaxis._length };
}

// The x and y at these shares of the axes.
function valuesAt({ _fullLayout: { xaxis, yaxis } }, [across, up]) {
  return [xaxis.p2d(across * xaxis._length), yaxis.p2d((1 - up) * yaxis._length)];
}
