package main

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// document is what --json prints. Fields are only ever added.
type document struct {
	Command string     `json:"command"`
	Version string     `json:"version"`
	OK      bool       `json:"ok"`
	Error   *jsonError `json:"error,omitzero"`

	*patcher.Report
	*promise
}

type jsonError struct {
	Code    string   `json:"code"`
	Message msg.Text `json:"message"`
	Hint    msg.Text `json:"hint"`
}

// promise is what apply's report says of the patch itself.
type promise struct {
	MaxRetries      int        `json:"maxRetries"`
	MaxRequests     int        `json:"maxRequests"`
	Covers          []msg.Text `json:"covers"`
	NotVerified     []msg.Text `json:"notVerified"`
	RestartRequired bool       `json:"restartRequired"`
}

func printJSON(w io.Writer, in *invocation, report *patcher.Report, refusal *msg.Refusal) {
	doc := document{Command: in.command, Version: programVersion(), OK: refusal == nil, Report: report}
	if refusal != nil {
		doc.Error = &jsonError{refusal.Code, refusal.Cause, refusal.Hint}
	} else if in.command == "apply" {
		doc.promise = &promise{5, 6, covers, notVerified, report.Changed || report.Patched && report.Running}
	}
	inLanguage := json.MarshalToFunc(func(encoder *jsontext.Encoder, text msg.Text) error {
		return encoder.WriteToken(jsontext.String(text.In(in.lang)))
	})
	// Only a closed output can fail here, and then nobody is listening.
	_ = json.MarshalWrite(w, doc, json.WithMarshalers(inLanguage), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	fmt.Fprintln(w)
}
