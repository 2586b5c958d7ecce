//go:build linux

package main

import (
	"io"
	"os/exec"
	"strconv"
	"testing"
)

func TestResidentAddsUpTheDescendants(t *testing.T) {
	// Each dd fills its buffer, and then blocks on the pipe until that is closed.
	cmd := exec.Command("sh", "-c", `exec 3<&0
		hold() { dd if=/dev/zero bs=64M count=1; }
		hold | { head -c1; cat /dev/fd/3; } & hold | { head -c1; cat /dev/fd/3; }; wait`)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, err := io.ReadFull(stdout, make([]byte, 2))
	if mib := resident(strconv.Itoa(cmd.Process.Pid)) >> 20; err != nil || mib < 128 || mib > 192 {
		t.Errorf("two descendants of 64 MiB came to %d MiB (%v)", mib, err)
	}
	stdin.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
