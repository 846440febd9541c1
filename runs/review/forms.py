from django import forms

from runs.review.models import Retention
from swarmstudio.web.forms import EditForm


class ReviewForm(forms.Form):
    """Only reads the fields. `actions.review_run` judges them, as it does for the API."""

    verdict = forms.CharField(required=False)
    note = forms.CharField(required=False)
    turn = forms.IntegerField(required=False)


class RetentionForm(EditForm, forms.Form):
    days = forms.IntegerField(
        label="Days to keep a run after it ends",
        help_text="Leave it empty to keep runs for ever.",
        required=False,
        min_value=1,
        max_value=Retention.MOST_DAYS,
    )
