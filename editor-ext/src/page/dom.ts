/** Builds elements, in which a string is always text, and updates the page in place. */

export type Child = Node | string | false | null | undefined | Child[];

const HANDLERS = ["onclick", "onkeydown", "onpointermove", "onpointerleave", "onblur"] as const;
const SVG = ["svg", "path"];

type Handlers = Partial<Pick<GlobalEventHandlers, (typeof HANDLERS)[number]>>;
type Attributes = Record<string, string | number | boolean | undefined>;

/** `selector` is a tag with its classes, such as `p.quiet`. */
export function h(
  selector: string,
  children?: Child,
  attributes: Attributes = {},
  handlers: Handlers = {},
): Element {
  const [tag = "div", ...classes] = selector.split(".");
  const element = SVG.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  const append = (child: Child): void =>
    Array.isArray(child) ? child.forEach(append) : void (child && element.append(child));
  append(children);
  return Object.assign(element, handlers);
}

export function button(
  selector: string,
  label: Child,
  act: () => void,
  more?: Attributes,
): Element {
  return h(`button.${selector}`, label, more, { onclick: act });
}

/** Elements stay where they can, so a live update takes away no focus, selection or click. */
export function patch(old: Node, wanted: Node): void {
  if (old instanceof Element && wanted instanceof Element && old.tagName === wanted.tagName) {
    for (const name of old.getAttributeNames())
      if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of wanted.attributes)
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    for (const name of HANDLERS) Object.assign(old, { [name]: (wanted as HTMLElement)[name] });
    const [have, want] = [[...old.childNodes], [...wanted.childNodes]];
    want.forEach((child, at) => (have[at] ? patch(have[at], child) : old.append(child)));
    have.slice(want.length).forEach((child) => child.remove());
  } else if (!old.isEqualNode(wanted)) old.parentNode?.replaceChild(wanted, old);
}
