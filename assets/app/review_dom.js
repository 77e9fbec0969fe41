// Shared by the review bar and panel. Strings become text nodes, so nothing that a user wrote is parsed as markup.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children.filter(Boolean))
  return node
}

function button(label, onclick, className = "") {
  return element("button", {type: "button", onclick, className}, label)
}

function nameForm(model, current = "") {
  const input = element("input", {
    placeholder: "Your name", ariaLabel: "Your name", value: current, required: true,
    maxLength: model.esm_constants.max_name,
  })
  const onsubmit = (event) => {
    event.preventDefault()
    model.send_msg({action: "rename", name: input.value})
  }
  const submit = element("button", {className: "primary"}, current ? "Rename" : "Join")
  return element("form", {className: "row", onsubmit}, input, submit)
}

// Calls `draw` with a JSON parameter's value, now and whenever it changes.
function observe(model, name, draw) {
  const update = () => draw(JSON.parse(model[name]))
  model.on(name, update)
  update()
}

function avatar(name) {
  const initials = name.split(" ").slice(0, 2).map((word) => [...word][0]).join("").toUpperCase()
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 0) * 137
  const node = element("span", {className: "avatar", title: name, ariaHidden: "true"}, initials)
  node.style.background = name === "Guest" ? "#6b7480" : `oklch(0.5 0.12 ${hue})`
  return node
}
