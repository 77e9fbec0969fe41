// Who is here, presenting and following, and the link to this view.

const NAME_KEY = "flodr-name"
const ROLE_KEY = `flodr-role ${location.pathname}`

function address(view) {
  return `${location.origin}${location.pathname}?view=${view}`
}

// A popover sits in the browser's top layer, where no ancestor clips it.
function dropdown(anchor, label) {
  const box = element("div", {className: "dropdown", popover: "auto", role: "dialog", ariaLabel: label})
  box.show = (...children) => {
    const {bottom, right} = anchor.getBoundingClientRect()
    Object.assign(box.style, {top: `${bottom + 8}px`, right: `${Math.max(8, innerWidth - right)}px`})
    box.replaceChildren(...children.filter(Boolean))
    box.showPopover()
    box.querySelector("input")?.select()
  }
  return box
}

export function render({model}) {
  const send = (action) => model.send_msg({action})
  const stage = element("span", {className: "row stage"})
  const here = button("", showPeople, "here")
  const people = dropdown(here, "People")
  const roster = element("ul", {className: "roster"})
  const share = button("Share", () => send("share"))
  const link = dropdown(share, "Link to this view")
  let status

  function showPeople() {
    const prompt = status.name ? "Change your name" : "Give a name, so that colleagues know who you are."
    people.show(roster, ...(status.verified ? [] : [element("small", {}, prompt), nameForm(model, status.name)]))
  }

  async function showLink(view) {
    const input = element("input", {readOnly: true, value: address(view), ariaLabel: "Link"})
    const hint = element("small", {}, "Copy this link. It shows this view to anyone who has access.")
    link.show(input, hint)
    // Browsers offer the clipboard only over HTTPS and on localhost.
    await navigator.clipboard?.writeText(input.value).then(
      () => { hint.textContent = "Copied. It shows this view to anyone who has access." }, () => {})
  }

  function stageControls({role, presenter, followers, name}) {
    const says = (text) => element("span", {className: "live", title: text}, text)
    const present = (label) => button(label, () => name ? send("present") : showPeople())
    if (role === "presenting") {
      return [says(`Presenting to ${followers}`), button("Stop", () => send("step_back"))]
    } else if (role === "following") {
      return [says(presenter ? `Following ${presenter}` : "Waiting for a presenter"),
        button("Leave", () => send("step_back"))]
    } else if (presenter) {
      return [says(`${presenter} is presenting`), button("Follow", () => send("follow"), "primary"),
        present("Take over")]
    }
    return [present("Present")]
  }

  const role = sessionStorage.getItem(ROLE_KEY)
  observe(model, "status", (next) => {
    if (next.name !== status?.name && people.matches(":popover-open")) people.hidePopover()
    status = next
    if (!status.people.length) return  // the server has not yet heard from this tab
    if (status.name && !status.verified) localStorage.setItem(NAME_KEY, status.name)
    sessionStorage.setItem(ROLE_KEY, status.role)
    stage.replaceChildren(...stageControls(status))
    here.replaceChildren(...status.people.slice(0, 3).map(avatar),
      `${status.people.length} here${status.name ? "" : " · add your name"}`)
    roster.replaceChildren(...status.people.map((name) => element("li", {className: "row"}, avatar(name), name)))
  })
  if (model.linkable) {
    model.on("view", () => history.replaceState(null, "", address(model.view)))
  }
  model.on("msg:custom", (message) => showLink(message.view))
  model.send_msg({action: "arrive", name: localStorage.getItem(NAME_KEY) ?? "", role: role ?? ""})

  const chooser = model.has_chooser && element("a", {href: "./"}, "Projects")
  return element("div", {className: "review bar row"}, stage, here, model.linkable && share, chooser, people, link)
}
