package install

import (
	"bytes"
	"slices"

	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

const (
	// maxPatchedSize lets a module be restored that release 20aa88f patched past the limit.
	maxPatchedSize = jscheck.MaxSize + 64<<10

	// These are for all the modules of an install. Identical ones count once towards the size.
	maxModules   = 1000
	maxTotalSize = 3 * maxPatchedSize
)

// NoReleaseIsSoLarge is the hint for a module that is past a limit.
var NoReleaseIsSoLarge = msg.T("no known release comes near that: install DSH again", "已知的版本都远小于此：请重新安装 DSH")

// TooLarge refuses a module for its size.
func TooLarge(name string) error {
	return msg.Refuse("too-large",
		msg.T("%s is past the limit of %d MiB for a module, or would be once patched", "%s 超过了单个模块 %d MiB 的上限，或打补丁后会超过", name, jscheck.MaxSize>>20),
		NoReleaseIsSoLarge)
}

// A Budget keeps the modules of one install within the limits. The zero value is ready to use.
type Budget struct {
	distinct    [][]byte
	count, size int
}

// Add counts a module, and returns its text, shared with any identical one.
func (b *Budget) Add(name string, text []byte) ([]byte, error) {
	if len(text) > jscheck.MaxSize && rules.Inspect(text) == rules.Unpatched {
		return nil, TooLarge(name)
	}
	if i := slices.IndexFunc(b.distinct, func(other []byte) bool { return bytes.Equal(other, text) }); i >= 0 {
		text = b.distinct[i]
	} else {
		b.distinct, b.size = append(b.distinct, text), b.size+len(text)
	}
	b.count++
	if b.count > maxModules || b.size > maxTotalSize {
		return nil, msg.Refuse("too-large",
			msg.T("the copies of the three packages are past the limit of %d, or of %d MiB in all", "三个包的副本超过了 %d 份或总计 %d MiB 的上限", maxModules, maxTotalSize>>20),
			msg.T("give the folder of one DSH alone, or remove the copies that are not needed", "请只给出一份 DSH 所在的目录，或删除多余的副本"))
	}
	return text, nil
}
