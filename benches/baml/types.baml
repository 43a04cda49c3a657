// The types of json-repair/tests/suite/types.rs, with the same rules.

generator python {
  output_type "python/pydantic"
  output_dir "../"
}

// Only the parser is used, so nothing is sent here.
client<llm> Unused {
  provider "openai-generic"
  options {
    base_url "http://127.0.0.1:1"
    model "none"
  }
}

class Ticket {
  category "bug" | "feature" | "question"
  summary string @assert({{ this|trim|length > 0 }})
}

class Person {
  name string @assert({{ this|trim|length > 0 }})
  age int @assert({{ this >= 0 and this <= 130 }})
  email string?
}

enum Currency {
  USD
  EUR
  GBP
}

class Line {
  item string
  quantity int @assert({{ this >= 1 and this < 4294967296 }})
  unitPrice float
}

class Invoice {
  number string
  currency Currency
  paid bool
  lines Line[] @assert({{ this|length > 0 }})
  total float
  note string?
}

class Edit {
  path string
  code string
}

class Search {
  action "search"
  query string
  limit int?
}

class Fetch {
  action "fetch"
  id int @assert({{ this >= 0 }})
  tags string[]
}

class Finish {
  action "finish"
}

function ReadTicket() -> Ticket {
  client Unused
  prompt #""#
}

function ReadPerson() -> Person {
  client Unused
  prompt #""#
}

function ReadPeople() -> Person[] {
  client Unused
  prompt #""#
}

function ReadInvoice() -> Invoice {
  client Unused
  prompt #""#
}

function ReadEdit() -> Edit {
  client Unused
  prompt #""#
}

function ReadStep() -> Search | Fetch | Finish {
  client Unused
  prompt #""#
}
