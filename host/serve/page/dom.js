// Builds and updates elements. Strings become text nodes: nothing on this page parses markup.

import { percent } from "./format.js";

export const byId = (id) => document.getElementById(id);

function setAttribute(element, name, value) {
  // The content security policy admits styles only through the object model.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Gives `parent` these children by changing those it has, so that clicks and focus survive. */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => child instanceof Node ? child : new Text(child));
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old.isEqualNode(node)) return;
    else if (node instanceof Text) old.data = node.data;
    else {
      for (const name of old.getAttributeNames()) {
        if (!node.hasAttribute(name)) old.removeAttribute(name);
      }
      for (const { name, value } of node.attributes) setAttribute(old, name, value);
      patch(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

export const text = (content, kind = "") =>
  html("span", { class: `text ${kind}`, title: content }, content);

export const dim = (content) => html("span", { class: "dim" }, content);

export const swatch = (colour) => html("i", { class: "swatch", style: `color: ${colour}` });

export const meter = (share, title, colour = "") =>
  html(
    "span",
    { class: "meter", title, style: colour && `color: ${colour}` },
    html("i", { style: `width: ${percent(share).replace(/[<>]/, "")}` }),
  );

/** A name that selects its representative when clicked. */
export const link = (id, name) =>
  html("button", { class: "link text", type: "button", "data-select": id, title: name }, name);
