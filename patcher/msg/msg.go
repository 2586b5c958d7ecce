// Package msg carries what the program says to people, in English and Chinese.
//
// Both wordings are written side by side where the message arises, so neither
// can be forgotten, and the language is chosen only when it is printed.
package msg

import "fmt"

// Lang is a language that a [Text] can be printed in.
type Lang string

// The supported languages.
const (
	English Lang = "en"
	Chinese Lang = "zh"
)

// Text is one message in both languages.
type Text struct {
	EN, ZH string
}

// T formats a message in both languages with the same arguments. An argument
// that is itself a Text is taken in the matching language. Where the word
// order differs, use explicit indexes such as %[2]s.
func T(en, zh string, args ...any) Text {
	return Text{EN: format(English, en, args), ZH: format(Chinese, zh, args)}
}

func format(lang Lang, pattern string, args []any) string {
	local := make([]any, len(args))
	for i, arg := range args {
		if text, ok := arg.(Text); ok {
			arg = text.In(lang)
		}
		local[i] = arg
	}
	return fmt.Sprintf(pattern, local...)
}

// In returns the message in lang, or in English if lang is not supported.
func (t Text) In(lang Lang) string {
	if lang == Chinese {
		return t.ZH
	}
	return t.EN
}

// A Refusal is an error that a person can act on.
type Refusal struct {
	// Code names the kind of refusal for scripts, such as "app-running".
	// Codes are stable across releases; the wording is not.
	Code string
	// Cause says what is wrong, and Hint what to do about it.
	Cause, Hint Text
	// Err, if not nil, holds more of the cause for a program to read.
	Err error
}

// Refuse returns a [*Refusal].
func Refuse(code string, cause, hint Text) error {
	return &Refusal{Code: code, Cause: cause, Hint: hint}
}

// Error returns the cause in English.
func (r *Refusal) Error() string { return r.Cause.EN }

// Unwrap returns Err.
func (r *Refusal) Unwrap() error { return r.Err }
