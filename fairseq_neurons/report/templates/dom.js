// Building and updating elements. Text always goes in as text, never as markup.

/** An element. `on…` and `value` are properties; anything else is an attribute, left out if null. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...present(children));
  element.given = properties;
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined || name === "value") continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if ("value" in properties) element.value = properties.value;  // last, since a slider clamps it to min and max
  return element;
}

function present(children) {
  return children.flat(Infinity).filter(child => child instanceof Node || typeof child === "string");
}

/** Make `parent` show `children`, keeping the elements that it has: focus, scrolling and a drag all survive. */
export function show(parent, ...children) {
  const wanted = present(children).map(child => typeof child === "string" ? new Text(child) : child);
  wanted.forEach((next, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName || old.given?.id !== next.given?.id) old.replaceWith(next);
    else if (!(old instanceof Text)) become(old, next);
    else if (old.data !== next.data) old.data = next.data;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function become(old, next) {
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of Object.keys({ ...old.given, ...next.given })) if (name.startsWith("on")) old[name] = next[name];
  show(old, [...next.childNodes]);
  const beingTyped = old === document.activeElement && old.given.value === next.given.value;
  if ("value" in next.given && !beingTyped) old.value = next.given.value;
  old.given = next.given;
}

/** Makes a long list one stop of the Tab key: the arrow keys, Home and End move among its `items`. Returns where to. */
export function rove(event, items) {
  const place = items.indexOf(event.target);
  const [back, on] = [place - 1, place + 1];
  const next = items[{ ArrowUp: back, ArrowLeft: back, ArrowDown: on, ArrowRight: on, Home: 0, End: items.length - 1 }[event.key]];
  if (place < 0 || !next || event.altKey || event.metaKey) return null;
  event.preventDefault();
  for (const item of items) item.tabIndex = item === next ? 0 : -1;
  next.focus();
  return next;
}

export function classes(flags) {
  return Object.keys(flags).filter(name => flags[name]).join(" ");
}

/** With a true minus sign, and never "−0.00". */
export function decimal(value, digits = 2) {
  const text = Math.abs(value).toFixed(digits);
  return value < 0 && Number(text) > 0 ? `−${text}` : text;
}

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${decimal(100 * share, 0)}%`;
}
