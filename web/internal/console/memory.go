package console

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

// agent returns the memory that a request names, or else the member's own. Only a manager may name another's.
func (r *request) agent(name string) (flow.Agent, error) {
	if name == "" {
		name = r.user.Email
	} else if name != r.user.Email && !r.org.Role.Includes(team.Manager) {
		return flow.Agent{}, echo.NewHTTPError(http.StatusForbidden, "Another agent's memory needs the role "+string(team.Manager)+".")
	}
	return flow.Agent{Organization: r.org.ID, Name: name}, nil
}

func showMemory(r *request) (out screens.AgentMemory, err error) {
	agent, err := r.agent(r.QueryParam("agent"))
	if err != nil {
		return out, err
	}
	out.Agent, out.Agents = agent.Name, []string{r.user.Email}
	if r.org.Role.Includes(team.Manager) {
		others, err := r.state.Agents(r.ctx, r.org.ID)
		if err != nil {
			return out, err
		}
		out.Agents = append(out.Agents, slices.DeleteFunc(others, func(name string) bool { return name == r.user.Email })...)
	}
	if !slices.Contains(out.Agents, agent.Name) {
		return out, echo.ErrNotFound
	}
	sources, err := r.state.Remembered(r.ctx, agent)
	for _, s := range slices.Backward(sources) {
		out.Results = append(out.Results, screens.RememberedResult{Time: s.Time, Facts: s.Facts})
	}
	return out, err
}

func clearMemory(r *request, in struct {
	Agent string `json:"agent"`
},
) (none, error) {
	agent, err := r.agent(in.Agent)
	if err != nil {
		return none{}, err
	}
	agents, err := r.state.Agents(r.ctx, r.org.ID)
	if err != nil || !slices.Contains(agents, agent.Name) {
		return none{}, err
	}
	if err := r.state.ClearMemory(r.ctx, agent); err != nil {
		return none{}, err
	}
	return none{}, r.change("memory.clear", "Cleared the guard's memory of "+agent.Name+".", nil)
}
