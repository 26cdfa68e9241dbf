from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User

from harness.accounts import throttle
from harness.accounts.models import Access


class OwnerForm(UserCreationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.help_text = ""
        self.fields["password1"].help_text = "At least 8 characters."
        self.fields["password2"].label = "Repeat password"
        self.instance.is_superuser = True


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        username = self.cleaned_data.get("username")
        password = self.cleaned_data.get("password")
        if not username or not password:
            return self.cleaned_data
        if not throttle.admit(username, self.request.META.get("REMOTE_ADDR", "")):
            message = f"Too many attempts. Try again in {throttle.MINUTES} minutes."
            raise forms.ValidationError(message, code="throttled")
        data = super().clean()
        throttle.forgive(username)
        return data


class AccessForm(forms.Form):
    access = forms.TypedChoiceField(
        label="Role",
        coerce=int,
        choices=[choice for choice in Access.choices if choice[0] != Access.OWNER],
        help_text="A viewer reads. An editor also edits cases, runs jobs and proposes. An approver also changes what runs.",
    )


class MemberForm(AccessForm, forms.ModelForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}
