package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxAttempts     = 4
	maxWait         = 2 * time.Minute
	maxReplyBytes   = 1 << 20
	answerTokens    = 300
	reasoningTokens = 4000
	bytesPerToken   = 3 // errs toward more tokens
)

// habits are what a model's replies have shown about how to ask it.
type habits struct {
	thinks                    bool // it ran out of tokens for a plain answer
	noEffort, noOlderTokenCap bool // it refuses reasoning_effort, or max_tokens
}

var errCutOff = errors.New("the model's answer was cut off")

// ask returns the text of the model's answer. It asks again, in another way, whenever a reply shows a new habit.
func (r *Reviewer) ask(ctx context.Context, t catalog.Tool) (string, error) {
	for {
		known := r.habits
		text, err := r.askOnce(ctx, t)
		if errors.Is(err, errCutOff) && !r.reasons() {
			r.habits.thinks = true
		}
		if r.habits == known {
			return text, err
		}
	}
}

// learn reports whether a refusal was of a member that the next request can do without.
func (r *Reviewer) learn(request openai.ChatCompletionRequest, status int, refusal error) bool {
	switch {
	case status != http.StatusBadRequest && status != http.StatusUnprocessableEntity:
		return false
	case request.ReasoningEffort != "":
		r.habits.noEffort = true
	case request.MaxCompletionTokens > 0 && !r.habits.noOlderTokenCap && strings.Contains(refusal.Error(), "max_tokens"):
		r.habits.noOlderTokenCap = true
	default:
		return false
	}
	return true
}

// askOnce sends one request, and repeats it after a fault that may pass.
func (r *Reviewer) askOnce(ctx context.Context, t catalog.Tool) (string, error) {
	request, limit := r.request(t)
	estimate := (len(instructions)+len(request.Messages[1].Content))/bytesPerToken + limit
	if r.config.Budget > 0 && r.stats.Tokens+estimate > r.config.Budget {
		return "", ErrBudget
	}
	for attempt := 1; ; attempt++ {
		response, err := r.client.CreateChatCompletion(ctx, request)
		if err == nil && len(response.Choices) > 0 {
			r.outages = 0
			if response.Usage.TotalTokens > 0 {
				estimate = response.Usage.TotalTokens
			}
			r.stats.Tokens += estimate
			return answer(response.Choices[0])
		}
		status, err := describe(err)
		if r.learn(request, status, err) {
			return "", err
		}
		wait, asked := netguard.RetryAfter(response.Header(), time.Now())
		if !asked {
			wait = time.Second / 4 << attempt
		}
		if !transient(status) || attempt == maxAttempts || wait > maxWait {
			return "", r.outage(status, wait, err)
		}
		if err := r.sleep(ctx, wait); err != nil {
			return "", err
		}
	}
}

// request also returns how many tokens the answer may take.
func (r *Reviewer) request(t catalog.Tool) (openai.ChatCompletionRequest, int) {
	request := openai.ChatCompletionRequest{
		Model: r.config.Model,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: instructions},
			{Role: openai.ChatMessageRoleUser, Content: excerpt(t)},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "assessment", Schema: answerSchema, Strict: true},
		},
	}
	limit := answerTokens
	switch {
	case r.reasons():
		limit, request.MaxCompletionTokens = reasoningTokens, reasoningTokens
		if r.habits.noOlderTokenCap || r.knownToReason() {
			return request, limit
		}
	case r.habits.thinks:
		// Ollama's models think unless told not to, and some even then.
		if limit = reasoningTokens; !r.habits.noEffort {
			request.ReasoningEffort = "none"
		}
		fallthrough
	default:
		request.Temperature = 1e-6 // the library leaves out an exact 0
	}
	request.MaxTokens = limit //nolint:staticcheck // Ollama reads no other limit.
	return request, limit
}

func (r *Reviewer) reasons() bool { return r.config.Reasoning || r.knownToReason() }

// knownToReason reports whether the model is one of OpenAI's that refuse max_tokens.
func (r *Reviewer) knownToReason() bool {
	return openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: r.config.Model, MaxTokens: 1}) != nil //nolint:staticcheck // that is the question
}

func answer(choice openai.ChatCompletionChoice) (string, error) {
	switch {
	case choice.FinishReason == openai.FinishReasonLength:
		return "", errCutOff
	case choice.Message.Content == "":
		return "", errors.New("the model's answer is empty")
	}
	return choice.Message.Content, nil
}

// describe returns a failed request's HTTP status, or 0 if it got none, and an error that is fit to show.
func describe(err error) (int, error) {
	// A RequestError can also match APIError, with no status, so it comes first.
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return e.HTTPStatusCode, fmt.Errorf("the model's endpoint answered %d: %s", e.HTTPStatusCode, plain.Clip(plain.Line(string(e.Body)), 200))
	}
	if e, ok := errors.AsType[*openai.APIError](err); ok {
		return e.HTTPStatusCode, fmt.Errorf("the model's endpoint answered %d: %s", e.HTTPStatusCode, plain.Clip(plain.Line(e.Message), 200))
	}
	if err == nil {
		return http.StatusOK, errors.New("the model's endpoint answered with no choices")
	}
	return 0, fmt.Errorf("ask the model: %w", err)
}

func transient(status int) bool {
	return status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// outage records a failure of the endpoint, and stops asking if the next tool would fare no better.
func (r *Reviewer) outage(status int, wait time.Duration, err error) error {
	if wait > maxWait {
		err = fmt.Errorf("%w; it asks for a wait of %s", err, wait.Round(time.Second))
	}
	r.outages++
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
	if refused || wait > maxWait || r.outages >= maxOutages {
		r.stopped = fmt.Errorf("%w: %w", ErrUnavailable, err)
		return r.stopped
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// A cappedClient refuses a reply past maxReplyBytes, and a redirect, which the library would read as an answer.
type cappedClient struct{ *http.Client }

func (c cappedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 3 {
		_ = response.Body.Close()
		return nil, &openai.RequestError{HTTPStatusCode: response.StatusCode, Body: []byte("a redirect, which is not followed")}
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	return response, nil
}
