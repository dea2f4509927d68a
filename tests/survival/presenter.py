"""What to say of survival times."""

from evalcore.tasks.survival import Survival

from evalcore.present.blocks import Sentence
from evalcore.present.tasks.presenter import Presenter


class SurvivalPresenter(Presenter[Survival]):
    presents = Survival

    def details(self):
        return [Sentence(f"{self.rows.size_of(self.rows.censored)} times are censored.")]

    def json(self):
        return {"censored": self.rows.size_of(self.rows.censored)}
