package patcher

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/patcher/msg"
)

func TestARefusalNamesOnlyTheRightsThatHelp(t *testing.T) {
	remedies := []msg.Text{{EN: "App Management", ZH: "App 管理"}, {EN: "sudo", ZH: "sudo"}, {EN: "administrator", ZH: "管理员"}}
	for _, c := range []struct {
		system string
		errno  syscall.Errno
		want   string
	}{
		{"darwin", syscall.EPERM, "App Management"},
		{"darwin", syscall.EACCES, "sudo"},
		{"linux", syscall.EPERM, "sudo"},
		{"linux", syscall.EACCES, "sudo"},
		{"windows", syscall.EACCES, "administrator"},
	} {
		err := errNoPermission(c.system, &fs.PathError{Op: "open", Path: "app.asar", Err: c.errno}, msg.T("app.asar", "app.asar"))
		refusal, ok := errors.AsType[*msg.Refusal](err)
		if !ok || refusal.Code != "no-permission" {
			t.Fatalf("%s, %v: got %v", c.system, c.errno, err)
		}
		for _, remedy := range remedies {
			want := remedy.EN == c.want
			if strings.Contains(refusal.Hint.EN, remedy.EN) != want || strings.Contains(refusal.Hint.ZH, remedy.ZH) != want {
				t.Errorf("%s, %v: want only %q in the hint %+v", c.system, c.errno, c.want, refusal.Hint)
			}
		}
	}
}
