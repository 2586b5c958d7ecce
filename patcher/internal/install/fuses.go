package install

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// sentinel comes before the fuse wire. It is kept encoded so that no tool,
// this one included, takes our own binary for Electron.
var sentinel, _ = base64.StdEncoding.DecodeString("ZEw3cEtHZG5Oejc5NlBiYmpRV05LbUhYQlphQjl0c1g=")

const (
	wireVersion = 1
	maxWire     = 2 + 255 // version, count, a byte for each fuse

	runAsNodeFuse = 0
	integrityFuse = 4

	scanChunk = 256 << 10
)

// Fuses are the settings built into an Electron executable that matter here.
type Fuses struct {
	// Integrity reports whether the app dies if its archive's header changes:
	// the fuse is on, and the install's platform enforces it.
	Integrity bool
	// RunAsNode reports whether the wire was read and lets Executable run as Node.
	RunAsNode bool
	// Executable is the app's executable, or "".
	Executable string
}

// Fuses reads the app's fuse wire. Without an app or a wire, no fuse is on. It
// refuses a wire that it does not know, and wires that disagree, except in a
// Linux install, where no fuse can stop a patched app.
func (in *Install) Fuses() (Fuses, error) {
	var fuses Fuses
	carriers := in.executables(in.Platform)
	if len(carriers) > 0 {
		fuses.Executable = carriers[0]
	}
	if in.Platform == "darwin" {
		var err error
		if carriers, err = in.frameworks(); err != nil {
			return Fuses{}, err
		}
	}
	var wire, from string
	for _, file := range carriers {
		wires, err := readWires(in.Path(file))
		switch {
		case errors.Is(err, errUnknownWire) && in.Platform == "linux":
			continue
		case errors.Is(err, errUnknownWire):
			return Fuses{}, unknownFuses(msg.T("%s has a fuse wire of a kind that this program does not know", "%s 的 Electron fuse 格式无法识别", file))
		case err != nil:
			return Fuses{}, err
		}
		for _, w := range wires {
			switch {
			case from == "":
				wire, from = w, file
			case w == wire || in.Platform == "linux":
			case file == from:
				return Fuses{}, unknownFuses(msg.T("the slices of %s disagree about its fuses", "%s 中各架构的 Electron fuse 设置不一致", file))
			default:
				return Fuses{}, msg.Refuse("unknown-fuses",
					msg.T("%s and %s disagree about the app's fuses", "%s 与 %s 的 Electron fuse 设置不一致", from, file),
					msg.T("move the one that DSH does not use out of the install", "请把 DSH 不用的那一个移出安装目录"))
			}
		}
	}
	if from != "" && in.Platform != "darwin" {
		fuses.Executable = from
	}
	on := func(fuse int) bool { return fuse < len(wire) && wire[fuse] == '1' }
	fuses.Integrity = on(integrityFuse) && in.Platform != "linux"
	fuses.RunAsNode = on(runAsNodeFuse) && fuses.Executable != ""
	return fuses, nil
}

func unknownFuses(cause msg.Text) error {
	return msg.Refuse("unknown-fuses", cause, msg.T(
		"there is no telling whether the app would start once patched: try a newer dsh-retry-five, or install DSH again",
		"无法判断打补丁后应用能否启动：请改用更新版本的 dsh-retry-five，或重新安装 DSH"))
}

// frameworks lists the binary of each framework in a macOS bundle. One holds
// the wire, under whatever name the vendor gave it.
func (in *Install) frameworks() ([]string, error) {
	p := probe{in: in}
	dir := p.find(".", "Contents/Frameworks")
	if dir == "" {
		return nil, p.err
	}
	entries, err := os.ReadDir(in.Path(dir))
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".framework")
		if !ok {
			continue
		}
		// The binary at the top is a link, which not every copy of a bundle keeps.
		for _, binary := range []string{"Versions/A/" + name, name} {
			if file := p.find(path.Join(dir, entry.Name()), binary); file != "" {
				files = append(files, file)
				break
			}
		}
	}
	return files, p.err
}

func readWires(name string) ([]string, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return scanWires(f, scanChunk)
}

var errUnknownWire = errors.New("unknown fuse wire")

// scanWires returns the fuses of each wire in r, a byte for each fuse. It reads
// chunk bytes at a time, and with them enough to finish a wire that starts there.
func scanWires(r io.ReaderAt, chunk int) ([]string, error) {
	var wires []string
	buf := make([]byte, chunk+len(sentinel)+maxWire)
	for offset := int64(0); ; offset += int64(chunk) {
		n, err := r.ReadAt(buf, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		for at := 0; ; at++ {
			i := bytes.Index(buf[at:n], sentinel)
			at += i
			if i < 0 || at >= chunk {
				break
			}
			wire := buf[at+len(sentinel) : n]
			if len(wire) < 2 || wire[0] != wireVersion || len(wire)-2 < int(wire[1]) {
				return nil, errUnknownWire
			}
			fuses := string(wire[2:][:wire[1]])
			if strings.Trim(fuses, "01r") != "" {
				return nil, errUnknownWire
			}
			wires = append(wires, fuses)
		}
		if n <= chunk {
			return wires, nil
		}
	}
}
