package verdict

import (
	"strings"

	"dsh-retry-five/patcher/msg"
)

// A row is one state that an install or its home can be in, and the only place
// where that state is put into words.
type row struct {
	// code is that of the row's note. A row without one gives no note.
	code string
	fits bool
	// about names the copy of our code that the row speaks of. Empty means any.
	about Copy
	// A row without an answer is only ever a note.
	answer answer
	state  State
	// cause is a clause with no full stop, and next is whole sentences, or empty.
	cause, next msg.Text
}

// An answer is a row's reply to "are retries in force?".
type answer int

const (
	yes answer = iota + 1
	no
	notEverywhere
	maybe
)

// when returns a if ok, and else no answer.
func (a answer) when(ok bool) answer { return either(ok, a, 0) }

func (a answer) because(cause msg.Text) msg.Text {
	switch a {
	case yes:
		return msg.T("Retries are in force: %s.", "重试已生效：%s。", cause)
	case notEverywhere:
		return msg.T("Retries are not in force in every profile: %s.", "重试并非在所有 profile 中都生效：%s。", cause)
	case maybe:
		return msg.T("Retries may not be in force: %s.", "重试可能未生效：%s。", cause)
	}
	return msg.T("Retries are not in force: %s.", "重试未生效：%s。", cause)
}

func (r row) note(isVerdict bool) Note {
	fact := msg.T("%s.", "%s。", r.cause)
	// The name of a file or a package keeps its case.
	if word, _, _ := strings.Cut(fact.EN, " "); !strings.ContainsAny(word, "-/.") {
		fact.EN = strings.ToUpper(fact.EN[:1]) + fact.EN[1:]
	}
	return Note{Code: r.code, Text: sentences(fact, r.next), Fact: fact, About: r.about, IsVerdict: isVerdict}
}

// each returns a row for each item.
func each[T any](items []T, of func(T) row) (rows []row) {
	for _, item := range items {
		rows = append(rows, of(item))
	}
	return rows
}

func either[T any](ok bool, then, otherwise T) T {
	if ok {
		return then
	}
	return otherwise
}

func sentences(first, second msg.Text) msg.Text {
	return msg.Text{EN: strings.TrimSpace(first.EN + " " + second.EN), ZH: first.ZH + second.ZH}
}

func list(names []string) msg.Text {
	return msg.Text{EN: strings.Join(names, ", "), ZH: strings.Join(names, "、")}
}
