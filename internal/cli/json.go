package cli

import (
	"fmt"
	"runtime"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// document is what --json prints. Fields are only ever added.
type document struct {
	Command string     `json:"command"`
	Version string     `json:"version"`
	OK      bool       `json:"ok"`
	Error   *jsonError `json:"error,omitzero"`

	result
	*promise
}

type jsonError struct {
	Code    string   `json:"code"`
	Message msg.Text `json:"message"`
	Hint    msg.Text `json:"hint"`
	// Installs lists those that a "several-installs" refusal asks to choose from.
	Installs []jsonInstall `json:"installs,omitzero"`
}

type jsonInstall struct {
	Root string            `json:"root"`
	Kind patcher.FoundKind `json:"kind"`
}

// promise is what apply's report says of the patch itself.
type promise struct {
	MaxRetries      int        `json:"maxRetries"`
	MaxRequests     int        `json:"maxRequests"`
	Covers          []msg.Text `json:"covers"`
	NotVerified     []msg.Text `json:"notVerified"`
	RestartRequired bool       `json:"restartRequired"`
}

func promised(r result) *promise {
	restart := r.Changed || r.Patched && r.Running
	if r.Route == patcher.Plugin {
		restart = r.Changed || r.Retries != nil && r.Retries.State == patcher.RetriesRestart
	}
	return &promise{5, 6, patcher.Covers, r.NotVerified(runtime.GOOS), restart}
}

func (in *invocation) printJSON(report result, refusal *msg.Refusal) {
	doc := document{Command: in.name, Version: in.version, OK: refusal == nil, result: report}
	if refusal != nil {
		doc.Error = &jsonError{Code: refusal.Code, Message: refusal.Cause, Hint: refusal.Hint}
		for _, found := range patcher.Candidates(refusal) {
			doc.Error.Installs = append(doc.Error.Installs, jsonInstall(found))
		}
	} else if in.command.extras != nil {
		doc.promise = in.command.extras(report)
	}
	inLanguage := json.MarshalToFunc(func(encoder *jsontext.Encoder, text msg.Text) error {
		return encoder.WriteToken(jsontext.String(text.In(in.lang)))
	})
	// With invalid UTF-8 allowed, no value of a document can fail.
	text, _ := json.Marshal(doc, json.WithMarshalers(inLanguage), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	fmt.Fprintln(in.out.w, visible.JSON(string(text)))
}
