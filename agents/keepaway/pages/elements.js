const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const dataOf = element => JSON.parse(element.textContent);

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// Children are nodes or plain text, so users' names can never become markup.
function add(parent, tag, attributes = {}, ...children) {
  const element = set(document.createElementNS(parent.namespaceURI, tag), attributes);
  element.append(...children);
  return parent.appendChild(element);
}
