import { signIn } from "../client.js";
import { fill, h, icon, prose } from "../dom.js";

export default function signInForm(root, page) {
  const { password } = page.access;
  const input = h("input", { type: "password", id: "secret", required: true, autocomplete: "current-password" });
  const refusal = h("p.refusal", { role: "alert" });
  async function submit(event) {
    event.preventDefault();
    try {
      await signIn(input.value);
      page.reload(event);
    } catch (error) {
      fill(refusal, error.message);
      input.select();
    }
  }
  fill(root, h("form.card.sign-in", { onsubmit: submit },
    h("input", { hidden: true, autocomplete: "username", value: "spamfilter" }), // for password managers
    h("span.symbol", icon("lock")),
    h("h1", "Sign in"),
    h("p.muted", prose(password
      ? "Give the password in `http.password_file`."
      : "Mail details are private. On the server, run `spamfilter dashboard` and open its link, or paste what `spamfilter dashboard --token` prints.")),
    h("label", { for: "secret" }, password ? "Password" : "Token"),
    input,
    refusal,
    h("button.button.primary", "Sign in")));
}
