// Notes and named selections. What is being typed belongs to the browser until the server confirms it.

const DRAFTS_KEY = `flodr-drafts ${location.pathname}`
const FILTERS = {
  Open: (note) => !note.deleted_by && !note.resolved_by,
  Resolved: (note) => !note.deleted_by && note.resolved_by,
  Deleted: (note) => note.deleted_by,
}

const rowCount = (n) => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`
const small = (...children) => element("small", {}, ...children)
const row = (...children) => element("div", {className: "row"}, ...children)

function when(time) {
  const text = new Date(time).toLocaleString([], {dateStyle: "medium", timeStyle: "short"})
  return element("time", {dateTime: time}, text)
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], {type: "text/html"}))
  element("a", {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

// The forms that are open, by key. They outlive redraws, and their drafts outlive reloads.
class Editors {
  constructor(model, redraw) {
    Object.assign(this, {model, redraw, forms: new Map()})
    this.drafts = JSON.parse(sessionStorage.getItem(DRAFTS_KEY) ?? "{}")
  }

  open(key, draft) {
    this.drafts[key] ??= draft
    this.redraw()
    this.forms.get(key).input.focus()
  }

  close(key) {
    delete this.drafts[key]
    this.forms.delete(key)
    this.save()
    this.redraw()
  }

  save() {
    sessionStorage.setItem(DRAFTS_KEY, JSON.stringify(this.drafts))
  }

  // `request` gives the message to send, without the text.
  form(key, {label, submit, request, tag = "textarea", extra = null, cancel = true}) {
    if (this.forms.has(key)) return this.forms.get(key)
    const input = element(tag, {ariaLabel: label, placeholder: label, value: this.drafts[key]?.text ?? ""})
    const send = element("button", {className: "primary"}, submit)
    const problem = element("small", {className: "problem", role: "alert"})
    const controls = row(extra, cancel && button("Cancel", () => this.close(key)), send)
    const form = element("form", {className: `editor ${tag}`}, input, controls, problem)
    input.oninput = () => {
      this.drafts[key] = {...this.drafts[key], text: input.value}
      this.save()
    }
    input.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit()
    }
    form.onsubmit = (event) => {
      event.preventDefault()
      const limit = this.model.esm_constants.max_text
      if (input.value.length > 2 * limit) {  // the server counts exactly; this keeps a pasted book off the socket
        problem.textContent = `A note or reply holds at most ${limit.toLocaleString("en")} characters.`
      } else if (!send.disabled) {
        send.disabled = input.readOnly = true
        this.model.send_msg({...request(this.drafts[key]), text: input.value, ticket: key})
      }
    }
    form.input = input
    form.answered = (error) => {
      send.disabled = input.readOnly = false
      problem.textContent = error ?? ""
      if (!error) this.close(key)
    }
    this.forms.set(key, form)
    return form
  }
}

export function render({model}) {
  const editors = new Editors(model, draw)
  const root = element("div", {className: "review panel"})
  const act = (label, action, values) => button(label, () => model.send_msg({action, ...values}), "quiet")
  const pinTo = element("select", {ariaLabel: "Pin to"})
  const naming = nameForm(model)
  const report = button("Download report", () => {
    report.disabled = true
    model.send_msg({action: "report", ticket: "report"})
  })
  let board, tab, filter = "Open"
  const mayWrite = () => !board.off && tab.name

  function message(entry, isReply) {
    const key = `edit ${entry.id}`
    const removal = {kind: "reply", id: entry.id}
    if (entry.deleted_by && !editors.drafts[key]) {
      return row(small(`Reply deleted by ${entry.deleted_by}`), mayWrite() && act("Undo", "restore", removal))
    }
    const request = (draft) => ({action: "edit", id: entry.id, version: draft.version})
    const edit = () => editors.open(key, {text: entry.text, version: entry.version})
    return element("div", {className: isReply ? "message reply" : "message"},
      row(avatar(entry.author), element("b", {}, entry.author), small(when(entry.time)),
        element("span", {className: "row end"},
          mayWrite() && button("Edit", edit, "quiet"), mayWrite() && isReply && act("Delete", "delete", removal))),
      editors.drafts[key] ? editors.form(key, {label: "Edit the text", submit: "Save", request})
        : element("p", {}, entry.text),
      entry.edited_by && element("details", {}, element("summary", {}, `Edited by ${entry.edited_by}`),
        ...entry.earlier_texts.map((text) => element("p", {}, text))))
  }

  function card(note) {
    const {id} = note
    const key = `reply ${id}`
    const actions = note.deleted_by ? [act("Undo", "restore", {kind: "note", id})] : [
      button("Reply", () => editors.open(key, {text: ""}), "quiet"),
      note.resolved_by ? act("Reopen", "reopen", {id}) : act("Resolve", "resolve", {id}),
      act("Delete", "delete", {kind: "note", id}),
    ]
    const fate = note.deleted_by ? `Deleted by ${note.deleted_by}` : note.resolved_by && `Resolved by ${note.resolved_by}`
    return element("article", {ariaLabel: `Note ${id}`, className: id === tab.opened ? "opened" : ""},
      row(element("span", {className: "pin"}, `${id}`), small(note.place),
        note.attached && element("span", {className: "end"}, act("Show", "show", {id}))),
      ...note.messages.map((entry, index) => message(entry, index > 0)),
      editors.drafts[key]
        ? editors.form(key, {label: "Write a reply", submit: "Send", request: () => ({action: "reply", id})})
        : row(...(mayWrite() ? actions : []), fate && element("small", {className: "end"}, fate)))
  }

  function selection({id, name, n_rows, author, attached, deleted_by}) {
    const removal = {kind: "selection", id}
    const actions = deleted_by ? [mayWrite() && act("Undo", "restore", removal)] : [
      attached && act("Select", "select", {id}), attached && act("Colour", "colour", {id}),
      mayWrite() && act("Delete", "delete", removal),
    ]
    const origin = deleted_by ? `deleted by ${deleted_by}` : attached ? author : "belongs to an earlier fit"
    return element("li", {className: "row"},
      element("div", {}, element("b", {}, name), element("br"), small(`${rowCount(n_rows)} · ${origin}`)),
      element("span", {className: "row end"}, ...actions))
  }

  function composer() {
    if (board.off) return element("p", {className: "notice"}, board.off)
    if (!tab.name) return element("div", {className: "notice"}, "Give a name to write notes.", naming)
    const request = () => ({action: "add_note", pin: pinTo.value})
    return editors.form("note", {label: "Write a note", submit: "Add note", request, extra: pinTo, cancel: false})
  }

  function draw() {
    if (!board || !tab) return
    const focused = root.getRootNode().activeElement
    // A note stays in sight while it is being answered or edited, whatever others do to it.
    const inHand = (note) => editors.drafts[`reply ${note.id}`] || note.messages.some(({id}) => editors.drafts[`edit ${id}`])
    const notes = board.notes.filter((note) => FILTERS[filter](note) || inHand(note)).reverse()
    const selections = board.selections.filter((one) => Boolean(one.deleted_by) === (filter === "Deleted"))
    const filters = Object.entries(FILTERS).map(([name, test]) => {
      const count = board.notes.filter(test).length + (name === "Deleted" ? board.selections.filter(test).length : 0)
      const choose = () => { filter = name; draw() }
      return Object.assign(button(`${name} ${count}`, choose, "filter"), {ariaPressed: name === filter})
    })
    const parts = [
      composer(),
      row(...filters, element("span", {className: "end"}, report)),
      tab.undo && mayWrite() && element("div", {className: "notice row"}, `Deleted the ${tab.undo.kind}.`,
        element("span", {className: "end"}, act("Undo", "restore", tab.undo))),
      ...notes.map(card),
      !notes.length && small(`No ${filter.toLowerCase()} notes.`),
      element("h3", {}, filter === "Deleted" ? "Deleted selections" : "Named selections"),
      element("ul", {}, ...selections.map(selection)),
      mayWrite() && filter !== "Deleted" && (tab.selected
        ? editors.form("selection", {label: "Name this selection", submit: "Save selection", tag: "input",
          request: () => ({action: "add_selection"}), cancel: false})
        : small("Select rows on the map to give them a name. It can then colour the map, and is exported.")),
    ]
    root.replaceChildren(...parts.filter(Boolean))
    focused?.focus({preventScroll: true})
  }

  observe(model, "board", (value) => { board = value; draw() })
  observe(model, "status", (value) => {
    // Offer first whichever was made last, the click or the selection.
    const chosen = value.selected && value.selected !== tab?.selected ? "selection"
      : `${value.point}` !== `${tab?.point}` ? "point" : pinTo.value
    const options = [
      value.point && element("option", {value: "point"}, "On the inspected point"),
      value.selected && element("option", {value: "selection"}, `On the selection, ${rowCount(value.selected)}`),
    ].filter(Boolean)
    pinTo.replaceChildren(...(options.length ? options : [element("option", {value: ""}, "Click or select on the map")]))
    if (options.some((option) => option.value === chosen)) pinTo.value = chosen
    const opened = value.opened !== null && value.opened !== tab?.opened
    if (opened) filter = "Open"
    tab = value
    draw()
    if (opened) requestAnimationFrame(() => root.querySelector(".opened")?.scrollIntoView({block: "nearest"}))
  })
  model.on("msg:custom", ({ticket, error, file}) => {
    editors.forms.get(ticket)?.answered(error)
    if (ticket === "report") report.disabled = false
    if (file) download(file.name, file.text)
  })
  return root
}
