// Shows HTML that the server has escaped, and sends back the actions of its elements.

/** Make `old`'s children like `fresh`'s, in place: focus, scroll and typed text survive. */
function morph(old, fresh) {
  const wanted = [...fresh.childNodes]
  while (old.childNodes.length > wanted.length) old.lastChild.remove()
  wanted.forEach((next, i) => {
    const node = old.childNodes[i]
    if (!node) return old.append(next)
    if (node.nodeName !== next.nodeName || node.type !== next.type) return node.replaceWith(next)
    if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = next.nodeValue)
    if (node.dataset.key !== next.dataset.key) return node.replaceWith(next)
    for (const { name } of [...node.attributes]) if (!next.hasAttribute(name)) node.removeAttribute(name)
    for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value)
    if (node.nodeName === "INPUT") node.checked = next.hasAttribute("checked")
    morph(node, next)
  })
}

export function render({ model, el }) {
  const send = (action, value = null) => model.send_msg({ action, value })
  el.className = "" // Panel names it after the Python class, which our styles must not match
  const isText = (element) => element.matches("input[type=search], input[type=text]")
  const show = () => {
    const fresh = document.createElement("template")
    fresh.innerHTML = model.html
    morph(el, fresh.content)
  }
  model.on("html", show)
  show()

  el.addEventListener("click", (event) => {
    const source = event.target.closest("[data-action]")
    if (!source || isText(source)) return
    const { action, value = null } = source.dataset
    const mode = event.altKey ? "subtract" : event.shiftKey || event.ctrlKey || event.metaKey ? "add" : "replace"
    send(action, "modes" in source.dataset ? [value, mode] : value)
    if (source.role === "option") el.getRootNode().activeElement?.blur()
  })
  el.addEventListener("input", ({ target }) => isText(target) && send(target.dataset.action, target.value))

  // A combobox lists its options for as long as the focus is in it.
  el.addEventListener("mousedown", (event) => event.target.closest("[role=listbox]") && event.preventDefault())
  el.addEventListener("focusout", ({ relatedTarget }) => {
    const box = el.querySelector("[role=combobox]")
    if (box?.value && !el.contains(relatedTarget)) send(box.dataset.action, (box.value = ""))
  })
  el.addEventListener("keydown", (event) => {
    const stops = [...el.querySelectorAll("[role=combobox], [role=option]")]
    const at = stops.indexOf(event.target)
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (at < 0) return
    if (step) {
      event.preventDefault()
      stops[at + step]?.focus()
    } else if (event.key === "Escape" || (event.key === "Enter" && at === 0)) {
      if (event.key === "Enter" && event.target.value) send("first", event.target.value)
      event.target.blur()
    }
  })
}
