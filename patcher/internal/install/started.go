package install

import "time"

// Started returns when the oldest process of the app or its dsh command was
// started. It is zero if there is none that the user may inspect. On Linux it
// may be up to a second early.
func (in *Install) Started() (oldest time.Time) {
	for _, p := range processes() {
		if _, inside := in.relative(p.exe); inside && in.Platform != "" && !isOurProgram(p.exe) || in.commandRunBy(p) {
			millis, err := p.CreateTime()
			if err != nil {
				return time.Time{}
			}
			if at := time.UnixMilli(millis); oldest.IsZero() || at.Before(oldest) {
				oldest = at
			}
		}
	}
	return oldest
}
