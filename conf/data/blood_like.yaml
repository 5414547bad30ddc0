# Simulated TFs with the correlation and skew of blood TFs. Results are labelled as simulated.
_target_: cidersim.interaction.real_tfs.BloodLikeData
