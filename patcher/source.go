package patcher

import (
	"bytes"
	"os/exec"

	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// checkCommitted refuses a checkout in which one of the files has uncommitted
// changes that are not ours. Git is the only backup there, and "git restore"
// would take such changes along with the patch.
func (s *survey) checkCommitted(edits []edit) error {
	lf := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	for _, e := range edits {
		// Unlike "git status", cat-file never writes to the repository.
		committed, err := exec.Command("git", "-C", s.Root, "cat-file", "blob", "HEAD:./"+e.File).Output()
		if err != nil {
			return msg.Refuse("git",
				msg.T("Git cannot show the committed %s (%v)", "Git 无法读取已提交的 %s（%v）", e.File, err),
				msg.T("check that git is installed, that the checkout is yours and that the file is committed",
					"请确认已安装 git、仓库属于当前用户，且该文件已提交"))
		}
		if !bytes.Equal(lf(rules.Strip(committed)), lf(e.original)) {
			return msg.Refuse("uncommitted-changes",
				msg.T("%s has uncommitted changes", "%s 有未提交的改动", e.File),
				msg.T("commit or stash them, then run this again", "请先提交这些改动，或用 git stash 保存起来，然后重新运行"))
		}
	}
	return nil
}
