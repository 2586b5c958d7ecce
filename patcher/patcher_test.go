package patcher_test

// The commands are tested through the built program, in internal/cli and
// patcher/safety. These tests hold what only a Go caller can see.

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// sample builds an install. changed reports whether its archive has changed since.
func sample(t *testing.T) (root string, changed func() bool) {
	root = t.TempDir()
	if err := (fixtures.Sample{StandIn: true}).Build(root); err != nil {
		t.Fatal(err)
	}
	read := func() []byte {
		data, err := os.ReadFile(filepath.Join(root, "resources", "app.asar"))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	original := read()
	return root, func() bool { return !bytes.Equal(read(), original) }
}

func TestCallsFollowOneAnotherInOneProcess(t *testing.T) {
	root, changed := sample(t)
	for range 2 {
		if report, err := patcher.Apply(t.Context(), root, patcher.Options{NoTest: true}); err != nil || report.Route != patcher.Archive || !changed() {
			t.Fatalf("Apply: %+v, %v", report, err)
		}
		if report, err := patcher.Status(root); err != nil || !report.Patched || report.Backup.State != patcher.BackupOK {
			t.Fatalf("Status: %+v, %v", report, err)
		}
		if report, err := patcher.Restore(t.Context(), root, patcher.Options{}); err != nil || report.Patched || changed() {
			t.Fatalf("Restore: %+v, %v", report, err)
		}
	}
}

func TestCancelFromOnPlanChangesNothing(t *testing.T) {
	root, changed := sample(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := patcher.Apply(ctx, root, patcher.Options{NoTest: true, OnPlan: func(*patcher.Report) { cancel() }})
	if refusal, ok := errors.AsType[*msg.Refusal](err); !ok || refusal.Code != "interrupted" {
		t.Errorf("got %#v, want the refusal \"interrupted\"", err)
	}
	if changed() {
		t.Error("the archive was changed")
	}
}

func TestUnknownRouteIsRefused(t *testing.T) {
	root, changed := sample(t)
	_, err := patcher.Apply(t.Context(), root, patcher.Options{NoTest: true, Route: "asar"})
	if refusal, ok := errors.AsType[*msg.Refusal](err); !ok || refusal.Code != "route-unavailable" {
		t.Errorf("got %#v, want the refusal \"route-unavailable\"", err)
	}
	if changed() {
		t.Error("the archive was changed")
	}
}
